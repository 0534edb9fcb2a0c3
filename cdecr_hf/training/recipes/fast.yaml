# A small encoder with a detector and a linker. The shipped checkpoint is this recipe on ECB+ and GVC.
backbone: sentence-transformers/all-MiniLM-L6-v2
# Dropout takes a third of a CPU's training time.
backbone_settings: {hidden_dropout_prob: 0.0, attention_probs_dropout_prob: 0.0}
model:
  # The sixth layer serves whole sentences, and tells words apart less well than the fifth.
  layers: 5
  window_tokens: 96
  summary_tokens: 56
  view_size: 192
  linker: true
  detector: true
  neighbours: 8
  passes: 3
  merge_budget: 8
  int8: true
ignore_labels:
  gvc: ["0"]
  fcc: ["other_event*"]
detokenize: 0.5
thresholds: [0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6]
stages:
  encoder:
    batch_size: 64
    lora_rank: 32
    learning_rate_scale: {encoder.views: 0.2, linker: 4, detector: 2}
    options: {summary_share: 0.5, detection_share: 0.1}
    arguments: {num_train_epochs: 4, learning_rate: 8.0e-4, warmup_steps: 0.06, weight_decay: 0.01}
  linker:
    batch_size: 1024
    options: {neighbours: 30, scattered: 10, noise: [0.2, 0.1], afresh: true}
    arguments: {num_train_epochs: 3, learning_rate: 4.0e-3, warmup_steps: 0.05, weight_decay: 0.5}
