"""The default recipe, on tensors only."""

from .._moved import forward

__getattr__ = forward(__name__)
