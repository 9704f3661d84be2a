"""What tests share: a real broker, fake hardware, and a daemon to run against them."""

import time


def eventually(check, timeout=30.0):
    """Returns the first true result of `check`. The timeout only bounds a failing test."""
    deadline = time.monotonic() + timeout
    while not (result := check()):
        assert time.monotonic() < deadline, "the awaited condition never held"
        time.sleep(0.02)
    return result
