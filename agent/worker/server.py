"""The worker's side: it holds the cameras, the model and the frame in hand."""

from hashlib import blake2b
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from agent.camera.capture import Frame, PreviewFrame, Shot
from agent.camera.microscope import Microscope
from agent.camera.replay import Folder, SimulatedLeaf, Video
from agent.camera.source import Source
from agent.config import Camera, Model
from agent.core.memory import give_back_memory
from agent.teaching import comparing
from agent.teaching.labels import LabelledFrame
from agent.teaching.outcome import Outcome
from agent.vision.analyser import Analyser
from agent.vision.calibration import micrometer_ticks
from agent.vision.depth import merge
from agent.vision.following import FollowedLeaf
from agent.vision.images import decode_jpeg, encode_jpeg
from agent.vision.overlay import annotate
from agent.vision.quality import exposure_fault, sharpness
from agent.worker.client import Analysed, LoadedModel

PREVIEW_PX = 1280


class WorkerServer:
    """Its methods are the worker's interface. They return plain values, so that the daemon needs no OpenCV."""

    _analyser: Analyser
    _frame: np.ndarray
    _planes: list[bytes]

    def __init__(self) -> None:
        self._sources: dict[str, Source] = {}
        self._preview_stoma_px: dict[str, float | None] = {}

    def load(self, model: Model, cache_dir: Path | None, lesson: Path | None) -> LoadedModel:
        self._analyser = analyser = Analyser(
            model.path,
            classes=model.classes,
            min_score=model.min_score,
            provider=model.provider,
            cache_dir=cache_dir,
            min_readable=model.min_readable,
            lesson=lesson,
        )
        return LoadedModel(analyser.model_hash, analyser.provider, analyser.fallback, analyser.stale_lesson)

    def open(self, camera: Camera) -> None:
        if camera.id not in self._sources:
            self._sources[camera.id] = self.source_for(camera)
        self._sources[camera.id].open()

    def grab(self, camera_id: str, shot: Shot) -> None:
        """Does no more than it must, since the lamp is on."""
        self._frame = self._sources[camera_id].grab(shot)

    def sweep(self, camera_id: str) -> None:
        self._planes = self._sources[camera_id].sweep()

    def merge(self, anchor: int) -> int:
        """Makes the frame from the sweep, once the lamp is off. Returns how many planes had to be left out."""
        planes, self._planes = self._planes, []
        merged = merge(len(planes), lambda number: decode_jpeg(planes[number]), anchor)
        self._frame = merged.frame
        return len(merged.strays)

    def close(self, camera_id: str) -> None:
        if source := self._sources.get(camera_id):
            source.close()
        give_back_memory()

    def frame(self) -> Frame:
        height, width = self._frame.shape[:2]
        clipped = exposure_fault(self._frame)
        digest = None if clipped else blake2b(np.ascontiguousarray(self._frame).data).digest()
        return Frame(width, height, digest, encode_jpeg(self._frame))

    def analyse(self, leaf_map: dict[str, Any] | None, um_per_px: float | None) -> Analysed:
        """The daemon keeps the leaf's map, so that it outlives this process."""
        leaf = FollowedLeaf(self._analyser, leaf_map)
        analysis = leaf.analyse(self._frame)
        give_back_memory()
        annotated = encode_jpeg(annotate(self._frame, analysis, um_per_px))
        del self._frame  # it is drawn on, and large
        give_back_memory()
        return Analysed(analysis, annotated, leaf.save())

    def preview(self, camera_id: str, ruler: bool) -> PreviewFrame:
        frame = self._frame
        analysis = self._analyser.analyse(frame, self._preview_stoma_px.get(camera_id))
        self._preview_stoma_px[camera_id] = analysis.stoma_px
        height, width = frame.shape[:2]
        shrink = min(1.0, PREVIEW_PX / max(width, height))
        small = cv2.resize(frame, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        ticks = micrometer_ticks(frame) if ruler else []
        give_back_memory()
        return PreviewFrame((width, height), encode_jpeg(small), sharpness(frame), analysis, ticks)

    def teach(self, frames: list[LabelledFrame]) -> Outcome:
        from agent.teaching.fitting import teach

        return teach(self._analyser, frames)

    def ratio_shifts(self, lesson: bytes, pictures: list[Path]) -> list[list[float | None]]:
        analysers = self._analyser, self._analyser.taught(lesson)
        return [comparing.ratios(analysers, picture) for picture in pictures]

    def agreement(self, lesson: bytes | None, frames: list[LabelledFrame], fewest: int) -> list[float] | None:
        return comparing.agreement(self._analyser.taught(lesson), frames, fewest)

    def source_for(self, camera: Camera) -> Source:
        if camera.live:
            return Microscope(camera)
        if camera.simulated:
            return SimulatedLeaf(camera)
        path = Path(camera.source)
        return Video(path) if path.suffix.lower() in Video.SUFFIXES else Folder(path)
