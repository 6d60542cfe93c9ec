"""Errors, settings, and helpers for tensors, files and plots."""
