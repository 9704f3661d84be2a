"""Runs an ONNX file on the best provider that really works, and says which one that is."""

import hashlib
import json
import os
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import cv2
import numpy as np

from agent.core.errors import StomataError

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read on import
try:
    import onnxruntime
except ModuleNotFoundError:
    raise StomataError(
        "onnxruntime is not installed. On a Jetson, install NVIDIA's onnxruntime-gpu: see docs/install.md."
    ) from None

PROVIDERS = {"tensorrt": "TensorrtExecutionProvider", "cuda": "CUDAExecutionProvider", "cpu": "CPUExecutionProvider"}
# The file gives each consumer of a tensor its own quantizer. Merged, they and their convolutions run in float on x86.
DISABLED_OPTIMIZERS = ["CommonSubexpressionElimination"]
PLATFORM_FILES = ("/etc/nv_tegra_release", "/proc/device-tree/model", "/proc/driver/nvidia/version")

Shape = tuple[int, ...]


@dataclass(frozen=True)
class InputRange:
    """The shapes that a network will be fed. TensorRT builds one engine for all of them."""

    name: str
    smallest: Shape
    usual: Shape
    largest: Shape


class Network:
    def __init__(self, path: Path, inputs: InputRange | None, provider: str, cache_dir: Path | None) -> None:
        """Raises `StomataError` unless this very provider runs the file. Only the CPU can do without `inputs`."""
        try:
            model = path.read_bytes()
        except OSError as error:
            raise StomataError(f"{path}: {error.strerror}") from None
        self.hash = hashlib.sha256(model).hexdigest()
        if PROVIDERS[provider] not in onnxruntime.get_available_providers():
            raise StomataError(f"this build of onnxruntime has no {provider} provider")
        try:
            if provider == "tensorrt" and inputs:
                cache_dir = cache_dir or Path.home() / ".cache" / "stomata-agent"
                options = tensorrt_options(self.hash, b"QuantizeLinear" in model, inputs, cache_dir)
                self._start_on_tensorrt(model, inputs, options)
            else:
                self._start(model, inputs, provider, [PROVIDERS[provider]])
        except StomataError:
            raise
        except Exception as error:  # onnxruntime's errors share no base class
            raise StomataError(f"{path} does not run on {provider}: {str(error).strip()}") from None

    def _start_on_tensorrt(self, model: bytes, inputs: InputRange, options: dict[str, str]) -> None:
        cache = Path(options["trt_engine_cache_path"])
        cache.mkdir(parents=True, exist_ok=True)
        if not os.access(cache, os.W_OK):
            raise PermissionError(f"the engine cache {cache} is not writable")
        cached, providers = list(cache.iterdir()), [(PROVIDERS["tensorrt"], options), PROVIDERS["cuda"]]
        try:
            self._start(model, inputs, "tensorrt", providers)
            _require_engine(cache)
        except Exception:
            if not cached:
                raise
            for file in cache.iterdir():  # onnxruntime never replaces one that a power cut left half written
                file.unlink()
            self._start(model, inputs, "tensorrt", providers)
            _require_engine(cache)

    def _start(self, model: bytes, inputs: InputRange | None, provider: str, providers: list) -> None:
        self._session = onnxruntime.InferenceSession(
            model, session_options(provider), providers, enable_fallback=0, disabled_optimizers=DISABLED_OPTIMIZERS
        )
        self.input, self.metadata = self._session.get_inputs()[0], self._session.get_modelmeta().custom_metadata_map
        self.input_names = [feed.name for feed in self._session.get_inputs()]
        self._precision = np.float16 if self.input.type == "tensor(float16)" else np.float32
        if inputs:
            self.run(np.zeros(inputs.smallest))
        if self._session.get_providers()[0] != PROVIDERS[provider]:
            raise StomataError(f"onnxruntime could not load its {provider} provider")

    def run(self, batch: np.ndarray, *outputs: str) -> list[np.ndarray]:
        return self._session.run(outputs or None, {self.input.name: batch.astype(self._precision, copy=False)})


def providers_to_try(wanted: str) -> list[str]:
    """Best first. On a Jetson all are tried, so that a build without them is reported."""
    if wanted != "auto":
        return [wanted]
    installed = onnxruntime.get_available_providers()
    return [name for name, provider in PROVIDERS.items() if provider in installed or Path(PLATFORM_FILES[0]).exists()]


def session_options(provider: str) -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = min(4, cv2.getNumThreads())  # the cores that one frame may use
    options.enable_mem_pattern = False  # it keeps a plan for every size of frame, and gains nothing here
    options.add_session_config_entry("session.force_spinning_stop", "1")  # idle threads would starve the next stage
    if provider == "tensorrt":  # even basic optimisation turns biases into int32, which TensorRT cannot parse
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return options


def tensorrt_options(model_hash: str, quantized: bool, inputs: InputRange, cache_dir: Path) -> dict[str, str]:
    """onnxruntime's own cache key ignores the weights, so each combination gets a folder of its own."""
    options = {
        "trt_int8_enable": str(quantized),  # for a float graph, TensorRT would ask for a calibration table
        "trt_fp16_enable": "True",
        "trt_max_workspace_size": str(2**29),
        "trt_engine_cache_enable": "True",
        "trt_timing_cache_enable": "True",
    }
    for name, shape in {"min": inputs.smallest, "opt": inputs.usual, "max": inputs.largest}.items():
        options[f"trt_profile_{name}_shapes"] = f"{inputs.name}:{'x'.join(map(str, shape))}"
    key = hashlib.sha256(json.dumps([model_hash, options, _versions()]).encode()).hexdigest()[:20]
    return options | dict.fromkeys(["trt_engine_cache_path", "trt_timing_cache_path"], str(cache_dir / key))


def _versions() -> list[str]:
    """What an engine depends on besides the model: the runtime, TensorRT, the driver and the board."""
    libraries = [file.name for file in Path("/usr/lib").glob("*/libnvinfer.so.*")]
    wheels = [f"{wheel.name} {wheel.version}" for wheel in metadata.distributions() if "tensorrt" in (wheel.name or "")]
    platform = [Path(file).read_text() for file in PLATFORM_FILES if os.access(file, os.R_OK)]
    return [onnxruntime.__version__, *sorted(libraries), *sorted(wheels), *platform]


def _require_engine(cache: Path) -> None:
    """The session lists TensorRT even when it has rejected the whole graph, and left it to CUDA."""
    if not any(engine.stat().st_size for engine in cache.glob("*.engine")):
        raise RuntimeError("TensorRT built no engine for it")
