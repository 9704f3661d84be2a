"""Stand-ins for the leaf and the greenhouse."""
