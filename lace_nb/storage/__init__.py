"""Saving, opening and exporting a model, in every released format."""
