"""The real daemon on a fast clock, with a broker and a subscriber of its own."""
