# `accurate` for FCC with summaries. The corpus is small, and a sentence alone seldom says which match it means.
extends: accurate
thresholds: [0.25, 0.3, 0.35, 0.4, 0.45]
stages:
  encoder:
    options: {summary_share: 0.9}
    arguments: {num_train_epochs: 3}
  cross_encoder:
    options: {pairs: 4800, summary_shares: [1]}
