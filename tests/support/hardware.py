"""The real worker on a fake USB bus. A test breaks the hardware by creating files in the folder $FAKE_HARDWARE."""

import ctypes
import os
import time
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from agent.camera.microscope import Microscope
from agent.core.errors import StomataError
from agent.simulation.leaf import Leaf
from agent.worker.server import WorkerServer
from tests.support.planes import focal_planes


def _is(fault):
    return (Path(os.environ["FAKE_HARDWARE"]) / fault).exists()


def _note(what):
    with (Path(os.environ["FAKE_HARDWARE"]) / "log").open("a") as log:
        print(what, file=log)


def _scene():
    if _is("micrometer"):
        return np.broadcast_to(np.where(np.arange(640) % 20 < 3, 40, 200).astype(np.uint8)[:, None], (480, 640, 3))
    return _drawn(int(_is("leaf-slips")), (960, 720) if _is("wide-field") else (640, 480))


@cache
def _drawn(seed, size):
    return Leaf(seed, size).photograph(0.5)


@cache
def _tilted():
    return focal_planes(_drawn(0, (640, 480)), 5, step_px=3)


class FakeStream:
    """Stands in for cv2.VideoCapture on a bus that carries one stream at a time."""

    bus_in_use = False

    def __init__(self, node):
        _note("open")
        self._focus = None
        self._opened = not (FakeStream.bus_in_use or _is("camera-dead"))
        FakeStream.bus_in_use |= self._opened

    def isOpened(self):
        return self._opened

    def set(self, control, value):
        """With a tilted leaf, the focus positions 0 to 4 each show a part of it."""
        if control == cv2.CAP_PROP_FOCUS:
            self._focus = value
            return not _is("fixed-focus")
        return True

    def grab(self):
        while _is("camera-hangs"):
            time.sleep(0.05)
        return True

    def read(self):
        if _is("camera-crashes"):
            os._exit(139)
        frame = (_tilted()[self._focus or 0] if _is("leaf-tilted") else _scene()).copy()
        if not _is("camera-frozen"):
            frame[0, :8, 0] = np.frombuffer(time.time_ns().to_bytes(8, "big"), np.uint8)
        return True, frame

    def release(self):
        _note("close")
        FakeStream.bus_in_use &= not self._opened


class FakeServer(WorkerServer):
    def source_for(self, camera):
        return Microscope(camera, FakeStream) if camera.live else super().source_for(camera)

    def load(self, *arguments):
        while _is("load-holds-the-gil"):
            ctypes.PyDLL(None).usleep(300_000)
        if _is("load-fails"):
            raise StomataError("The accelerator is gone")
        _scene()  # drawn here, where no short deadline applies
        return super().load(*arguments)

    def merge(self, anchor):
        _note("merge")
        return super().merge(anchor)

    def analyse(self, *arguments):
        while _is("model-hangs"):
            _note("model-hangs")
            time.sleep(0.1)
        return super().analyse(*arguments)
