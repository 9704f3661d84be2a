"""The few values that every part shares."""
