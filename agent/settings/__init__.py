"""Changing the config from the page. The file stays the one source of truth."""
