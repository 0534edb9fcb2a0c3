# Takes the shipped `accurate` further on ECB+ alone: --start_from accurate --dataset ecb_plus_summarized
extends: accurate
stages:
  # On ECB+ validation, an encoder gains nothing after its first epoch.
  encoder: null
  linker: null
  cross_encoder:
    options: {pairs: 6400}
    arguments: {learning_rate: 4.0e-4}
