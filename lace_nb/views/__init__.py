"""What a model says: predictions, explanations, evaluation and review."""
