"""The formats, sizes and focus that a camera offers. Asking does not disturb a capture."""

import fcntl
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

# From linux/videodev2.h; the numbers are the same on x86 and Arm.
_ENUM_FMT, _FORMAT = 0xC0405602, struct.Struct("III32sI16x")  # index, type, flags, description, fourcc
_ENUM_FRAMESIZES, _SIZE = 0xC02C564A, struct.Struct("9I8x")  # index, fourcc, type, then a size or a range of them
_QUERYCTRL, _CONTROL = 0xC0445624, struct.Struct("I36x2i20x")  # id, then minimum and maximum
_VIDEO_CAPTURE = _DISCRETE = 1
_FOCUS_ABSOLUTE = 0x009A090A

Size = tuple[int, int]


def modes(node: Path) -> dict[str, list[Size]]:
    """Largest first. Of a range of sizes, only the largest is given."""
    with _opened(node) as device:
        return {
            fourcc.to_bytes(4, "little").decode("latin-1").strip(): sorted(_sizes(device, fourcc), reverse=True)
            for *_, fourcc in _enumerate(device, _ENUM_FMT, _FORMAT, _VIDEO_CAPTURE)
        }


def focus_range(node: Path) -> tuple[int, int] | None:
    """The least and the most that its focus control takes, if it has one."""
    try:
        with _opened(node) as device:
            return _CONTROL.unpack(fcntl.ioctl(device, _QUERYCTRL, _CONTROL.pack(_FOCUS_ABSOLUTE, 0, 0)))[1:]
    except OSError:
        return None


@contextmanager
def _opened(node: Path) -> Iterator[int]:
    device = os.open(node, os.O_RDWR | os.O_NONBLOCK)
    try:
        yield device
    finally:
        os.close(device)


def _sizes(device: int, fourcc: int) -> Iterator[Size]:
    for _, _, kind, *size in _enumerate(device, _ENUM_FRAMESIZES, _SIZE, fourcc):
        yield (size[0], size[1]) if kind == _DISCRETE else (size[1], size[4])


def _enumerate(device: int, request: int, layout: struct.Struct, subject: int) -> Iterator[tuple]:
    for index in count():
        asked = struct.pack("II", index, subject).ljust(layout.size, b"\0")
        try:
            yield layout.unpack(fcntl.ioctl(device, request, asked))
        except OSError:  # past the last one
            return
