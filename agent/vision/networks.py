"""The two ONNX files that make a model."""

import hashlib
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from agent.errors import StomataError
from agent.vision import finder, reader
from agent.vision.sessions import Network

SHIPPED = Path(str(files("agent") / "models"))


@dataclass(frozen=True)
class Networks:
    finder: Network
    reader: Network
    provider: str

    @classmethod
    def load(cls, model: Path | None, provider: str, cache_dir: Path | None) -> "Networks":
        """`model` is a finder's ONNX file or its folder. The reader lies beside it, under the matching name."""
        model = model or SHIPPED
        finder_file = model / "finder.onnx" if model.is_dir() else model
        if not finder_file.is_file():
            raise StomataError(f"{finder_file}: no such model file")
        if "finder" not in finder_file.name:
            raise StomataError(f"{finder_file}: expected the finder.onnx that `stomata train` writes")
        reader_file = finder_file.with_name(finder_file.name.replace("finder", "reader"))
        finding = Network(finder_file, finder.INPUT, provider, cache_dir)
        return cls(finding, Network(reader_file, reader.INPUT, provider, cache_dir), provider)

    @property
    def hash(self) -> str:
        return short_hash((self.finder.hash + self.reader.hash).encode())


def short_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]
