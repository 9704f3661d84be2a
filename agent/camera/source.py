"""What every source of frames can do."""

import numpy as np

from agent.camera.capture import Shot


class Source:
    """Opened and closed for each capture. Failures are raised as StomataError."""

    def open(self) -> None:
        """On return a camera is streaming, so that a lamp that needs the stream can be lit."""

    def grab(self, shot: Shot) -> np.ndarray:
        """One frame, BGR uint8."""
        raise NotImplementedError

    def sweep(self) -> list[bytes]:
        """A JPEG for each plane of the camera's `focus_sweep`. Only a microscope has one."""
        raise NotImplementedError

    def close(self) -> None:
        pass
