"""Draws leaves as a microscope sees them. Distances are in stoma lengths unless a name says pixels."""
