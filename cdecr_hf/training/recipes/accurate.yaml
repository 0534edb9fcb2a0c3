# `fast`, and then a cross-encoder that corrects the linker where it is unsure.
extends: fast
model:
  cross_encoder_config: {window_tokens: 48, summary_tokens: 56, classifier_size: 128}
  unsure: [0.15, 0.85]
stages:
  cross_encoder:
    batch_size: 32
    lora_rank: 16
    learning_rate_scale: {cross_encoder.classifier: 0.3}
    # Wider than at inference, because the linker is surer of the pairs that it was trained on.
    options: {neighbours: 10, unsure: [0.1, 0.9]}
    arguments: {num_train_epochs: 2, learning_rate: 5.0e-4, warmup_steps: 0.06, weight_decay: 0.01}
