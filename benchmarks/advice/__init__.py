"""Simulated seasons. They are seeded, so their figures change only with the code."""
