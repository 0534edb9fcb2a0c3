# Takes the shipped `accurate` further on GVC alone: --start_from accurate --dataset gvc_summarized
extends: accurate
model: {detector: false}
stages:
  encoder:
    arguments: {num_train_epochs: 3}
  cross_encoder:
    options: {pairs: 8000}
    arguments: {learning_rate: 4.0e-4}
