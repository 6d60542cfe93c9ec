"""The paper's parts, on tensors only."""
