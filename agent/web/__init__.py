"""The grower's page, and the JSON API behind it."""
