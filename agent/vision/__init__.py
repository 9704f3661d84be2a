"""From a decoded frame to graded stomata."""
