"""Adapts the model to one crop from a few labels, without PyTorch."""
