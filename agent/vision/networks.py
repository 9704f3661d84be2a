"""The two ONNX files that make a model."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from agent.core.errors import StomataError
from agent.vision import finder, reader
from agent.vision.detector import Detector
from agent.vision.sessions import Network

SHIPPED = Path(str(files("agent") / "models"))


@dataclass(frozen=True)
class Networks:
    finder: Network | Detector
    reader: Network
    provider: str

    @classmethod
    def load(
        cls, model: Path | None, provider: str, cache_dir: Path | None, classes: Sequence[str] | None = None
    ) -> "Networks":
        """`model` is a finder with its reader beside it, a YOLO export, or a folder that `stomata train` wrote."""
        file = model or SHIPPED
        if file.is_dir():
            file = file / ("detector.onnx" if (file / "detector.onnx").exists() else "finder.onnx")
        if not file.is_file():
            raise StomataError(f"{file}: no such model file")
        if file.suffix in (".pt", ".pth"):
            raise StomataError(f"{file} holds PyTorch weights; export them to ONNX first")
        own_reader = file.with_name(file.name.replace("finder", "reader"))
        if own_reader == file or not own_reader.exists():
            detector = Detector(file, classes, provider, cache_dir)
            return cls(detector, Network(SHIPPED / "reader.onnx", reader.INPUT, provider, cache_dir), provider)
        if classes:
            raise StomataError(f"{file} has no classes to name; they are for a YOLO export")
        finding = Network(file, finder.INPUT, provider, cache_dir)
        try:
            return cls(finding, Network(own_reader, reader.INPUT, provider, cache_dir), provider)
        except StomataError as error:
            if Network(own_reader, None, "cpu", None).input.shape[1] == 1:
                raise StomataError(f"{own_reader} measures no pores; copy {SHIPPED / 'reader.onnx'} over it") from error
            raise

    @property
    def hash(self) -> str:
        return short_hash((self.finder.hash + self.reader.hash).encode())


def short_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]
