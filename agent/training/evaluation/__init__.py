"""Scores a model against labelled pictures."""
