"""The worker's side: it holds the cameras, the model and the frame in hand."""

from hashlib import blake2b
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from agent.capture.microscope import Microscope
from agent.capture.replay import Folder, SimulatedLeaf, Video
from agent.capture.shot import Shot
from agent.capture.source import Source
from agent.config import Camera, Model
from agent.findings import Status, Stoma
from agent.host.memory import give_back_memory
from agent.images import decode_jpeg, encode_jpeg
from agent.labelled import LabelledFrame
from agent.teaching.outcome import Outcome
from agent.vision.analyser import Analyser
from agent.vision.calibration import micrometer_pitch
from agent.vision.depth import merge
from agent.vision.overlay import annotate
from agent.vision.quality import sharpness
from agent.vision.tracking import Tracker
from agent.worker import study
from agent.worker.results import Examined, Frame, Glimpse, LoadedModel

PREVIEW_PX = 1280


class Bench:
    """The daemon calls these methods by name, through `Worker.call`."""

    _analyser: Analyser
    _frame: np.ndarray
    _planes: list[bytes]

    def __init__(self) -> None:
        self._sources: dict[str, Source] = {}
        self._stoma_px: dict[tuple[str, str], float | None] = {}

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
        return LoadedModel(analyser.model_hash, analyser.provider, analyser.fallback)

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
        return Frame(width, height, blake2b(np.ascontiguousarray(self._frame).data).digest(), encode_jpeg(self._frame))

    def examine(self, camera_id: str, leaf_id: str) -> Examined:
        analysis = self._analyser.analyse(self._frame, self._stoma_px.get((camera_id, leaf_id)))
        # After a bad frame the scale is sought afresh: someone may have turned the zoom.
        self._stoma_px[camera_id, leaf_id] = analysis.stoma_px if analysis.status is Status.OK else None
        examined = Examined(analysis, encode_jpeg(annotate(self._frame, analysis)))
        give_back_memory()
        return examined

    def follow(self, state: dict | None, size: tuple[int, int], stomata: tuple[Stoma, ...]) -> tuple[Any, ...]:
        """The daemon keeps the tracker's state, so that it outlives this process."""
        tracker = Tracker(state)
        tracks = tracker.follow(size, stomata)
        return tracks.ids, tracks.same_leaf, tracks.drift_px, tracker.state()

    def glimpse(self, camera_id: str, ruler: bool) -> Glimpse:
        frame, key = self._frame, (camera_id, "preview")
        analysis = self._analyser.analyse(frame, self._stoma_px.get(key))
        self._stoma_px[key] = analysis.stoma_px
        height, width = frame.shape[:2]
        shrink = min(1.0, PREVIEW_PX / max(width, height))
        small = cv2.resize(frame, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        pitch = micrometer_pitch(frame) if ruler else None
        give_back_memory()
        return Glimpse((width, height), encode_jpeg(small), sharpness(frame), analysis, pitch)

    def teach(self, frames: list[LabelledFrame]) -> Outcome:
        from agent.teaching.teacher import teach

        return teach(self._analyser, frames)

    def ratio_shifts(self, lesson: bytes, pictures: list[Path]) -> list[list[float | None]]:
        analysers = self._analyser, self._analyser.taught(lesson)
        return [study.ratios(analysers, picture) for picture in pictures]

    def agreement(self, lesson: bytes | None, frames: list[LabelledFrame], fewest: int) -> list[float] | None:
        return study.agreement(self._analyser.taught(lesson), frames, fewest)

    def source_for(self, camera: Camera) -> Source:
        if camera.live:
            return Microscope(camera)
        if camera.simulated:
            return SimulatedLeaf(camera)
        path = Path(camera.source)
        return Video(path) if path.suffix.lower() in Video.SUFFIXES else Folder(path)
