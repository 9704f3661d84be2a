"""Adapts the model to one crop from a few labels, without PyTorch."""

from typing import Any


def __getattr__(name: str) -> Any:
    """`teach` needs OpenCV, which the daemon must not import just to get at `outcome` or `doubt`."""
    if name != "teach":
        raise AttributeError(name)
    from agent.teaching.teacher import teach

    return teach
