"""Runs known frames on each accelerator and on the CPU."""

import os
from collections.abc import Iterator
from pathlib import Path

from agent.config import Config
from agent.core.errors import StomataError
from agent.doctor.check import Check, fail, ok, warn
from agent.doctor.runtime import shortcoming

_ACCELERATOR_REMEDY = (
    "Run install.sh again to get this JetPack's onnxruntime-gpu, and check that CUDA and TensorRT are installed "
    "(nvidia-jetpack) and that the user is in the groups video and render. Or set model.provider to one that works"
)
_MODEL_REMEDY = "Check model.path, or run install.sh again"


def engine_cache(config: Config) -> Path | None:
    """The daemon's if we may, so that an engine is built once for both."""
    return config.data_dir / "engines" if os.access(config.data_dir, os.W_OK) else None


def check(config: Config) -> Iterator[Check]:
    try:
        from agent.vision.networks import Networks
        from agent.vision.selftest import compare_providers

        model = config.model
        results = compare_providers(lambda on: Networks.load(model.path, on, engine_cache(config), model.classes))
    except (StomataError, ImportError) as error:
        yield fail("provider", str(error), _MODEL_REMEDY)
        return
    wanted = config.model.provider
    for result in results:
        if result.problem is None:
            agrees = "" if result.provider == "cpu" else ", and agrees with the CPU"
            yield ok("provider", f"{result.provider} takes {result.milliseconds:.0f} ms a frame{agrees}")
        elif result.provider == "cpu":
            yield fail("provider", f"cpu: {result.problem}", _MODEL_REMEDY)
        else:
            report = fail if wanted in ("auto", result.provider) else warn
            remedy = ". ".join(shortcoming() or [_ACCELERATOR_REMEDY])
            yield report("provider", f"{result.provider}: {result.problem}", remedy)
    working = [result.provider for result in results if result.problem is None]
    if wanted != "auto" and wanted not in working:
        yield fail("provider", f"model.provider is {wanted}, which cannot be used", _ACCELERATOR_REMEDY)
    elif working:
        yield ok("provider", f"{working[0] if wanted == 'auto' else wanted} will be used")
