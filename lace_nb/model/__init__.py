"""`Lace`, with its state, saving, edits and views."""

from .._moved import forward

__getattr__ = forward(__name__)
