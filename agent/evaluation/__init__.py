"""Marks a model against labelled pictures."""
