"""The shipped design: a finder and a reader, trained on real frames and an endless supply of drawn ones."""
