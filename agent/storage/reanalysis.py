"""Grades stored frames again. The result is a database of its own, so that no query counts a frame twice."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

from agent.core.analysis import Analysis, Status
from agent.core.clock import Clock
from agent.core.errors import StomataError
from agent.core.reading import Reading
from agent.storage.store import History
from agent.vision.analyser import Analyser
from agent.vision.following import FollowedLeaf
from agent.vision.images import read_image

# What was true of the capture, whichever model looks at it.
_KEPT = (
    *("taken_at", "device", "camera", "leaf_id", "live", "clock_trusted", "picture", "lamp_on_s", "drift_px"),
    *("temperature_c", "humidity_pct", "vpd_kpa", "light_umol", "co2_ppm", "leaf_temperature_c", "grow_lamps_on"),
)


def reanalyse(
    originals: Iterable[Reading], data_dir: Path, analyser: Analyser, target: Path, skipped: Callable[[str], object]
) -> int:
    """Returns how many readings it wrote. The target appears whole or not at all."""
    leaves: dict[str, FollowedLeaf] = defaultdict(lambda: FollowedLeaf(analyser))
    written = 0
    try:
        with tempfile.TemporaryDirectory(prefix=".reanalysis-", dir=target.parent) as scratch:
            partial = Path(scratch, "history.db")
            with closing(History(partial, Clock())) as history, history.transaction():
                for old in originals:
                    try:
                        frame = read_image(data_dir / str(old.picture))
                    except StomataError as error:
                        skipped(str(error))
                        continue
                    analysis = leaves[old.series_id].analyse(frame)
                    if old.status is Status.FROZEN:  # no model can see that in one frame
                        analysis = replace(analysis, status=Status.FROZEN)
                    history.add_reading(_regraded(old, analysis, analyser, frame[..., 0].size), analysis.stomata, None)
                    written += 1
            if written:
                partial.rename(target)
    except OSError as error:
        raise StomataError(f"Cannot make {target}: {error.strerror}") from error
    return written


def _regraded(old: Reading, analysis: Analysis, analyser: Analyser, pixels: int) -> Reading:
    conditions = [old.series_id, analyser.model_hash, analyser.min_score, analyser.min_readable]
    um_per_px = old.um_per_px
    if not um_per_px and old.density_per_mm2:  # the first release stored the scale only in this form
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
