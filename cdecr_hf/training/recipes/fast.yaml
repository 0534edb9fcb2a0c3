# A small encoder with a detector and a linker. The shipped checkpoint is this recipe on four corpora.
backbone: sentence-transformers/all-MiniLM-L6-v2
# Dropout takes a third of a CPU's training time.
backbone_settings: {hidden_dropout_prob: 0.0, attention_probs_dropout_prob: 0.0}
model:
  # The sixth layer serves whole sentences, and tells words apart less well than the fifth.
  layers: 5
  window_tokens: 96
  summary_tokens: 56
  view_size: 96
  key_words: 16
  linker: true
  detector: true
  neighbours: 8
  passes: 3
  merge_budget: 8
  int8: true
ignore_labels:
  gvc: ["0"]
  fcc: ["other_event*"]
corpora:
  ecb_plus: {passes: [0.5, 2.5]}
  gvc: {passes: [0.5, 3], bias: 0.8}
  fiction: {passes: [1, 0.7], bias: -1.2}
  newsroom: {passes: [0.5, 0.2], within_topics: true}
  look_alikes: {passes: [0.15, 0.15]}
detokenize: 0.5
undated: 0.4
look_alikes: 0.15
thresholds: [0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6]
stages:
  encoder:
    batch_size: 128
    lora_rank: 64
    learning_rate_scale: {encoder.views: 0.3, linker: 4, detector: 2}
    options: {summary_share: 0.3, detection_share: 0.06, balance: 0.15, rejection_weight: 1.5}
    arguments: {num_train_epochs: 3, learning_rate: 8.0e-4, warmup_steps: 0.06, weight_decay: 0.01}
  linker:
    batch_size: 4096
    options: {mentions: 6000, neighbours: 16, scattered: 6, noise: [0.1, 0.05], balance: 0.15, afresh: true}
    arguments: {num_train_epochs: 3, learning_rate: 6.0e-3, warmup_steps: 0.05, weight_decay: 0.3}
