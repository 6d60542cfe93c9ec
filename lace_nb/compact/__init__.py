"""The default recipe, on tensors only."""
