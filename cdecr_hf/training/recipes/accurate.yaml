# `fast` on a base-size encoder. The shipped checkpoint is this recipe on four corpora.
extends: fast
backbone: sentence-transformers/all-mpnet-base-v2
model: {layers: 11, view_size: 128, int8_per_token: true}
corpora:
  ecb_plus: {passes: [0.3, 1.9]}
  gvc: {passes: [0.3, 1.4]}
  fiction: {passes: [0.5, 0.3]}
  newsroom: {passes: [0.2, 0.1]}
  look_alikes: {passes: [0.1, 0.1]}
stages:
  encoder:
    batch_size: 96
    lora_rank: 32
    lora_layers: 5
    options: {summary_share: 0.15}
    arguments: {num_train_epochs: 2, learning_rate: 6.0e-4, eval_strategy: "no", save_steps: 100}
  linker:
    options: {mentions: 2500, afresh: false}
    arguments: {learning_rate: 3.0e-3}
