"""Trains, exports and quantizes the networks. Needs the `train` extra, and none of the daemon's libraries."""
