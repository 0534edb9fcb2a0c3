# Takes the shipped `accurate` on to FCC: --start_from accurate --dataset fcc_summarized
extends: accurate
model: {detector: false}
stages:
  encoder:
    # A sentence alone seldom says which match it means.
    options: {summary_share: 0.9}
    arguments: {num_train_epochs: 5}
  cross_encoder:
    options: {pairs: 4800, summary_shares: [1]}
