# `fast` on a base-size encoder. The shipped checkpoint is this recipe on four corpora.
extends: fast
backbone: sentence-transformers/all-mpnet-base-v2
model: {layers: 11, view_size: 128, int8_per_token: true}
corpora:
  ecb_plus: {passes: [0.3, 2.1]}
  gvc: {passes: [0.4, 2.4]}
  fiction: {passes: [0.7, 0.4]}
  newsroom: {passes: [0.3, 0.1]}
  look_alikes: {passes: [0.1, 0.1]}
stages:
  encoder:
    batch_size: 96
    lora_rank: 32
    lora_layers: 6
    options: {summary_share: 0.22}
    arguments: {learning_rate: 6.0e-4, eval_strategy: "no", save_steps: 200}
  linker:
    options: {mentions: 3000}
    arguments: {eval_strategy: "no"}
