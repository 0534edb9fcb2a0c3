# The paper's two stages, cut down until two CPU cores train them in minutes. It shows that they learn, no more.
extends: paper
backbone: sentence-transformers/all-MiniLM-L6-v2
backbone_settings: {hidden_dropout_prob: 0.0, attention_probs_dropout_prob: 0.0}
model:
  context_sentences: 0
  window_tokens: 20
  summary_tokens: 24
  cross_encoder_config: {context_sentences: 0, window_tokens: 20, summary_tokens: 24}
  neighbours: 5
  merge_budget: 8
  int8: true
stages:
  retriever:
    batch_size: 32
    arguments: {num_train_epochs: 4, learning_rate: 3e-5}
  cross_encoder:
    options: {neighbours: 10}
    arguments: {max_steps: 350, learning_rate: 1e-4, eval_strategy: "no"}
