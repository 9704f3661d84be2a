"""What teaching changes: a correction to each network's last layer."""

import json
from dataclasses import dataclass

import numpy as np

from agent.core.errors import StomataError

FORMAT = 1


class StaleLesson(StomataError):
    pass


@dataclass(frozen=True)
class Correction:
    """Added to a network's output: one weight for each of its features, and a bias."""

    weights: np.ndarray
    bias: float

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return features @ self.weights + self.bias


@dataclass(frozen=True)
class Lesson:
    base_hash: str  # of the networks whose features the weights belong to
    finder: Correction | None = None  # to the score's logit
    reader: Correction | None = None  # to openness

    def to_bytes(self) -> bytes:
        parts = {"finder": self.finder, "reader": self.reader}
        saved = {name: part and [part.weights.tolist(), part.bias] for name, part in parts.items()}
        return json.dumps({"format": FORMAT, "base_hash": self.base_hash} | saved).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Lesson":
        try:
            saved = json.loads(data)
            if saved["format"] != FORMAT:
                raise ValueError("it comes from a newer release")
            parts = (saved["finder"], saved["reader"])
            return cls(
                saved["base_hash"],
                *(part and Correction(np.array(part[0], np.float32), float(part[1])) for part in parts),
            )
        except (ValueError, KeyError, TypeError, IndexError) as error:
            raise StomataError(f"the taught model cannot be read: {error}") from None
