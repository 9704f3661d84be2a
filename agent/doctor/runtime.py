"""What the installed onnxruntime can do with this board's libraries. install.sh runs this file to say so."""

import re
import subprocess
from importlib.util import find_spec
from pathlib import Path

_BUILD = "run install.sh with ONNXRUNTIME= naming a wheel for this JetPack that has TensorRT (docs/install.md)"


def shortcoming(package: Path | None = None) -> tuple[str, str] | None:
    """What keeps TensorRT from loading, and what to do. onnxruntime lists even the providers that cannot load."""
    if package is None and (spec := find_spec("onnxruntime")) and spec.origin:
        package = Path(spec.origin).parent
    cuda, tensorrt = (_missing(package, provider) for provider in ("cuda", "tensorrt"))
    if tensorrt == [] and cuda == []:
        return None
    left = "cuda" if cuda == [] else "cpu"
    accept = f'set provider = "{left}" under [model], which ends the alert provider_fallback'
    if missing := cuda or (tensorrt if cuda == [] else None):
        return (
            f"onnxruntime needs {', '.join(missing)}, which this system lacks, so the model runs on {left}",
            f"Install nvidia-jetpack from JetPack 6.1 or later; or {_BUILD}; or {accept}",
        )
    return (
        f"This onnxruntime was built without TensorRT, so the model runs on {left}",
        f"On JetPack 6.0, upgrade and run install.sh again; or {_BUILD}; or {accept}"
        if left == "cpu"
        else f"Either {_BUILD}; or {accept}",
    )


def _missing(package: Path | None, provider: str) -> list[str] | None:
    """The libraries that a provider needs and cannot find, or None if the build does not have that provider."""
    if package is None or not (library := package / f"capi/libonnxruntime_providers_{provider}.so").exists():
        return None
    linked = subprocess.run(["ldd", library], capture_output=True, text=True).stdout
    return sorted({name for name in re.findall(r"(\S+) => not found", linked) if "onnxruntime" not in name})


if __name__ == "__main__":
    print(". ".join(shortcoming() or ["onnxruntime has TensorRT, and finds the libraries that it needs"]))
