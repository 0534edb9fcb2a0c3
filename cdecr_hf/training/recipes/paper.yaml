# Min et al. 2024, with the settings of its Table 8. On data without summaries this is the paper's baseline.
backbone: FacebookAI/roberta-large
model:
  context_sentences: 5
  window_tokens: 512
  summary_tokens: 512
  summary_prefix: "Elaboration: "
  cross_encoder_config:
    context_sentences: 5
    window_tokens: 512
    summary_tokens: 512
    summary_prefix: "Elaboration: "
  neighbours: 10
  threshold: 0.5
  linkage: pair
  merge_budget: 10000
stages:
  retriever:
    batch_size: 16
    patience: 10
    options: {members: 50, rivals: 10}
    arguments: {num_train_epochs: 50, learning_rate: 1e-5, warmup_steps: 0.1, weight_decay: 0.0, max_grad_norm: 1.0}
  cross_encoder:
    batch_size: 16
    patience: 5
    options: {neighbours: 20, choose_by: b_cubed}
    arguments: {num_train_epochs: 20, learning_rate: 6e-6, warmup_steps: 0.1, weight_decay: 0.0, max_grad_norm: 1.0}
