"""Filtering phrases, and asking a chat model for them."""
