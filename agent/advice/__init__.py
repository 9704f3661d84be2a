"""Turns readings, climate and time into advice and alerts. Nothing here does I/O or reads a clock."""
