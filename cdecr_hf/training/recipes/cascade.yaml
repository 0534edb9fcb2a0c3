# `fast` on a backbone that knows entailment, and then a cross-encoder that corrects the linker where it is unsure.
extends: fast
backbone: cross-encoder/nli-deberta-v3-xsmall
model:
  # The last of its twelve layers serve the entailment label, and have forgotten the single words.
  layers: 5
  summary_tokens: 48
  cross_encoder_config: {layers: 8, window_tokens: 48, summary_tokens: 44, classifier_size: 64}
  unsure: [0.15, 0.85]
  threshold: 0.45
stages:
  cross_encoder:
    batch_size: 32
    lora_rank: 16
    lora_layers: 5
    options: {neighbours: 16, pairs: 18000}
    arguments:
      num_train_epochs: 1
      learning_rate: 6.0e-4
      warmup_steps: 0.05
      weight_decay: 0.01
      eval_strategy: "no"
      save_steps: 100
