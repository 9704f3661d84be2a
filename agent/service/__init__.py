"""The parts of the running daemon, and the loop that drives them."""
