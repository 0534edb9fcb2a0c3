# Takes the shipped `accurate` further on ECB+ alone: --start_from accurate --dataset ecb_plus_summarized
extends: accurate
thresholds: [0.35, 0.4, 0.45, 0.5]
stages:
  # On ECB+ validation, an encoder gains nothing after its first epoch.
  encoder: null
  linker: null
  cross_encoder:
    options: {pairs: 6400}
    arguments: {learning_rate: 4.0e-4}
