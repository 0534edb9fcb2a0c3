# The paper's two stages, on a small backbone with short windows.
extends: paper
backbone: sentence-transformers/all-MiniLM-L6-v2
model:
  context_sentences: 1
  window_tokens: 64
  summary_tokens: 64
  cross_encoder_config: {context_sentences: 1, window_tokens: 64, summary_tokens: 64}
stages:
  retriever:
    batch_size: 32
    arguments: {num_train_epochs: 8, learning_rate: 3e-5}
  cross_encoder:
    batch_size: 128
    arguments: {num_train_epochs: 4, learning_rate: 1e-4}
