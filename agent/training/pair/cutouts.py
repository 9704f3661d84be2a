"""Real stomata, cut out of their frames, as a painter for drawn leaves."""

import zipfile
from pathlib import Path

import cv2
import numpy as np

from agent.simulation.drawing.canvas import Lighting, Patch, Traits, cover
from agent.simulation.drawing.stoma import Painted


class Cutouts:
    """A zip of NAME.jpg and NAME.mask.png pairs, in which neighbouring names show like plants."""

    def __init__(self, archive: Path) -> None:
        with zipfile.ZipFile(archive) as files:

            def grey(name: str) -> np.ndarray:
                return np.asarray(cv2.imdecode(np.frombuffer(files.read(name), np.uint8), cv2.IMREAD_GRAYSCALE))

            names = sorted(name for name in files.namelist() if name.endswith(".jpg"))
            self._pairs = [(grey(name), grey(name.removesuffix("jpg") + "mask.png")) for name in names]

    def __call__(self, patch: Patch, trait: Traits, lighting: Lighting, openness: float) -> Painted:
        """Paints one, with its pore as it was photographed."""
        choice = trait.species.integers(len(self._pairs)) + trait.individual.integers(12)
        picture, mask = self._pairs[choice % len(self._pairs)]
        points = np.argwhere(mask > 127)[:, ::-1]
        variances, axes = np.linalg.eigh(np.cov(points.T))
        width, length = 4 * np.sqrt(variances)
        where = points.mean(0) + length * (patch.along[..., None] * axes[:, 1] + patch.across[..., None] * axes[:, 0])
        where = where.astype(np.float32)
        tone = cv2.remap(picture.astype(np.float32), where, None, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
        tone = (tone - float(np.median(picture))) / (float(picture.std()) + 3)
        body = patch.inside(patch.oval(0.5, float(width / length) / 2), 0.16)
        polarity = trait.sign(0.3 if lighting is Lighting.REFLECTED else 0.95)
        cover(patch.tone, body, tone * trait(0.08, 0.35) * polarity)
        cover(patch.height, body, float(patch.height.mean()))
        return Painted(float(width / length))
