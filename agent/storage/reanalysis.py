"""Grades stored frames again. The result is a database of its own, so that no query counts a frame twice."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import partial
from hashlib import sha256
from math import prod
from pathlib import Path
from uuid import uuid4

from agent.core.analysis import Analysis, Status
from agent.core.clock import Clock
from agent.core.errors import StomataError
from agent.core.reading import Reading
from agent.storage.store import History
from agent.vision.analyser import Analyser
from agent.vision.images import read_image
from agent.vision.picture_files import upright_size
from agent.vision.time_lapse import Read, analyse_time_lapse

# What was true of the capture, whichever model looks at it.
_KEPT = (
    *("taken_at", "device", "camera", "leaf_id", "live", "clock_trusted", "picture", "lamp_on_s"),
    *("temperature_c", "humidity_pct", "vpd_kpa", "light_umol", "co2_ppm", "leaf_temperature_c", "grow_lamps_on"),
)


def reanalyse(
    originals: Sequence[Reading],
    data_dir: Path,
    analyser: Analyser,
    target: Path,
    skipped: Callable[[str], object],
    progress: Callable[[Sequence[Read]], Iterable[Read]] = iter,
) -> int:
    """Each series is a time-lapse. Returns how many readings it wrote. The target appears whole or not at all."""
    series = defaultdict(list)
    for old in originals:
        series[old.camera, old.series_id].append(old)
    written = 0
    try:
        with tempfile.TemporaryDirectory(prefix=".reanalysis-", dir=target.parent) as scratch:
            draft = Path(scratch, "history.db")
            with closing(History(draft, Clock())) as history, history.transaction():
                for readings in series.values():
                    frames = [partial(read_image, data_dir / str(old.picture)) for old in readings]
                    for old, result in zip(readings, analyse_time_lapse(analyser, frames, progress), strict=True):
                        if isinstance(result, StomataError):
                            skipped(str(result))
                            continue
                        history.add_reading(_regraded(old, result, analyser, data_dir), result.stomata, None)
                        written += 1
            if written:
                draft.rename(target)
    except OSError as error:
        raise StomataError(f"Cannot make {target}: {error.strerror}") from error
    return written


def _regraded(old: Reading, analysis: Analysis, analyser: Analyser, data_dir: Path) -> Reading:
    if old.status is Status.FROZEN:  # no model can see that in one frame
        analysis = analysis.refused(Status.FROZEN)
    conditions = [old.series_id, analyser.model_hash, analyser.min_score, analyser.min_readable]
    um_per_px = old.um_per_px
    if not um_per_px and old.density_per_mm2:  # the first release stored the scale only in this form
        pixels = prod(upright_size(data_dir / str(old.picture)))
        um_per_px = round(1000 * (old.total / old.density_per_mm2 / pixels) ** 0.5, 4)
    return Reading.of(
        analysis,
        um_per_px,
        **{name: getattr(old, name) for name in _KEPT},
        id=str(uuid4()),
        series_id=f"series-{sha256(json.dumps(conditions).encode()).hexdigest()[:12]}",
        model_hash=analyser.model_hash,
        fault=old.fault if old.status is Status.FROZEN else None,
    )
