import shutil
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from agent.core.errors import StomataError
from agent.vision import finder, selftest, sessions
from agent.vision.analyser import Analyser
from agent.vision.networks import SHIPPED, Networks
from tests.support.exports import write_export
from tests.support.tensorrt_rules import broken_rules

TENSORRT, CPU = sessions.PROVIDERS["tensorrt"], sessions.PROVIDERS["cpu"]


@pytest.fixture
def accelerator(monkeypatch):
    """Stands in for a GPU. The CPU does its work; `spoil` changes its answers, and `reports` what it claims to be."""

    class Accelerator(onnxruntime.InferenceSession):
        spoil, reports = staticmethod(lambda outputs: outputs), TENSORRT
        asked_for_int8 = []  # noqa: RUF012
        accepts_graph, built = True, []

        def __init__(self, model, options, providers, **settings):
            self.pretending = providers != [CPU]
            self.asked_for_int8 += [providers[0][1]["trt_int8_enable"]] if self.pretending else []
            if self.pretending and self.accepts_graph:
                self.load_or_build(Path(providers[0][1]["trt_engine_cache_path"]))
            super().__init__(model, None, [CPU], **settings)

        def load_or_build(self, cache):
            for file in (cache / "graph_sm87.timing", cache / "graph_sm87.engine"):
                if not file.exists():
                    file.write_text("whole")
                    self.built.append(file)
                if file.read_text() != "whole":
                    raise RuntimeError(f"TensorRT EP could not deserialize {file}")

        def get_providers(self):
            return [self.reports if self.pretending else CPU]

        def run(self, *arguments):
            outputs = super().run(*arguments)
            return self.spoil(outputs) if self.pretending else outputs

    monkeypatch.setattr(onnxruntime, "InferenceSession", Accelerator)
    monkeypatch.setattr(
        sessions, "providers_to_try", providers := lambda w: ["tensorrt", "cpu"] if w == "auto" else [w]
    )
    monkeypatch.setattr(selftest, "providers_to_try", providers)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [TENSORRT, CPU])
    return Accelerator


@pytest.mark.parametrize("name", ["finder.onnx", "reader.onnx"])
def test_shipped_graphs_meet_tensorrts_rules(name):
    assert broken_rules(SHIPPED / name) == set()


@pytest.mark.parametrize(("name", "floats"), [("finder.onnx", 3), ("reader.onnx", 1)])
def test_only_the_first_and_last_layers_run_in_float(name, floats, tmp_path):
    options = sessions.session_options("cpu")
    options.optimized_model_filepath = str(tmp_path / name)
    onnxruntime.InferenceSession(SHIPPED / name, options, [CPU], disabled_optimizers=sessions.DISABLED_OPTIMIZERS)
    kinds = Counter(node.op_type for node in onnx.load(tmp_path / name).graph.node)
    assert kinds["QLinearConv"] >= 7
    assert kinds["Conv"] + kinds["FusedConv"] <= floats


def test_tensorrt_gets_an_untouched_graph_and_only_documented_options(tmp_path):
    options = sessions.tensorrt_options("hash", True, finder.INPUT, tmp_path)
    documented = {"trt_int8_enable", "trt_fp16_enable", "trt_max_workspace_size"}
    documented |= {f"trt_{cache}_cache_{key}" for cache in ("engine", "timing") for key in ("enable", "path")}
    assert set(options) == documented | {f"trt_profile_{end}_shapes" for end in ("min", "opt", "max")}
    assert options["trt_profile_max_shapes"] == "frames:1x1x1028x1028"
    level = sessions.session_options("tensorrt").graph_optimization_level
    assert level == onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL


def test_no_tile_leaves_the_engines_profile():
    sides = [tile.stop - tile.start for side in range(16, 8000, 16) for tile, _ in finder._tiles(side)]
    assert (min(sides), max(sides)) == (finder.INPUT.smallest[2], finder.INPUT.largest[2])


def test_each_weight_option_and_version_has_its_own_engine_cache(tmp_path, monkeypatch):
    def cache(model_hash, inputs=finder.INPUT):
        return sessions.tensorrt_options(model_hash, True, inputs, tmp_path)["trt_engine_cache_path"]

    shutil.copy(SHIPPED / "reader.onnx", tmp_path)
    model = onnx.load(SHIPPED / "finder.onnx")
    weights = max(model.graph.initializer, key=lambda tensor: len(tensor.raw_data))
    weights.raw_data = bytes(4) + weights.raw_data[4:]
    onnx.save(model, tmp_path / "finder.onnx")
    ours, changed = (Networks.load(folder, "cpu", None).finder.hash for folder in (None, tmp_path))
    folders = {cache(ours), cache(ours), cache(changed), cache(ours, replace(finder.INPUT, usual=(1, 1, 36, 36)))}
    monkeypatch.setattr(onnxruntime, "__version__", "99.0")
    assert len(folders | {cache(ours)}) == 4


def test_a_missing_provider_is_refused_when_named():
    with pytest.raises(StomataError, match="no tensorrt provider"):
        Analyser(provider="tensorrt")


def test_an_accelerator_that_agrees_is_used(accelerator, tmp_path):
    analyser = Analyser(cache_dir=tmp_path)
    assert (analyser.provider, analyser.fallback) == ("tensorrt", None)
    assert [
        (c.provider, c.problem) for c in selftest.compare_providers(partial(Networks.load, None, cache_dir=tmp_path))
    ] == [
        ("tensorrt", None),
        ("cpu", None),
    ]


def test_a_silent_fall_back_is_reported(accelerator, tmp_path):
    accelerator.reports = CPU
    analyser = Analyser(cache_dir=tmp_path)
    assert (analyser.provider, analyser.fallback) == ("cpu", "onnxruntime could not load its tensorrt provider")
    with pytest.raises(StomataError, match="could not load"):
        Analyser(provider="tensorrt", cache_dir=tmp_path)


def test_a_graph_that_tensorrt_leaves_to_cuda_is_not_said_to_run_on_tensorrt(accelerator, tmp_path):
    accelerator.accepts_graph = False
    analyser = Analyser(cache_dir=tmp_path)
    assert analyser.provider == "cpu" and "TensorRT built no engine" in analyser.fallback


@pytest.mark.parametrize("kind", ["engine", "timing"])
def test_only_a_half_written_cache_is_built_again(accelerator, tmp_path, kind):
    Analyser(cache_dir=tmp_path)
    (spoilt := next(tmp_path.glob(f"*/*.{kind}"))).write_text("wh")
    accelerator.built.clear()
    analyser = Analyser(cache_dir=tmp_path)
    assert (analyser.provider, analyser.fallback) == ("tensorrt", None)
    assert {file.parent for file in accelerator.built} == {spoilt.parent}


def repeats_its_first_answer():
    first = {}
    return lambda outputs: first.setdefault(tuple(output.shape for output in outputs), outputs)


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize(
    "spoil",
    [repeats_its_first_answer(), lambda o: [o[0] * 0 - 20, *o[1:]], lambda o: [x * np.nan for x in o]],
    ids=["repeats", "zero scores", "not a number"],
)
def test_an_accelerator_that_disagrees_is_dropped(accelerator, tmp_path, spoil):
    accelerator.spoil = staticmethod(spoil)
    analyser = Analyser(cache_dir=tmp_path)
    assert analyser.provider == "cpu"
    assert "tensorrt disagrees with the CPU" in analyser.fallback


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize(
    ("spoil", "used"),
    [
        (lambda o: [o[0] * 1.001], "tensorrt"),
        (lambda o: [o[0][:, [0, 1, 2, 3, 5, 4]]], "cpu"),
        (lambda o: [o[0] * np.nan], "cpu"),
    ],
    ids=["rounding", "swapped states", "not a number"],
)
def test_a_growers_export_is_checked_against_the_cpu_too(accelerator, tmp_path, spoil, used):
    finds = [((60 * n, 100, 60 * n + 50, 140), n % 2, 0.9) for n in range(6)]
    model = write_export(tmp_path / "best.onnx", "v8", None, finds, ["closed", "open"])
    accelerator.spoil = staticmethod(lambda outputs: spoil(outputs) if outputs[0].ndim == 3 else outputs)
    assert Analyser(model, cache_dir=tmp_path).provider == used
    assert accelerator.asked_for_int8 == ["False", "True"]  # the float export, and the shipped reader


def test_an_unwritable_engine_cache_is_reported(accelerator, tmp_path):
    (tmp_path / "file").touch()
    assert str(tmp_path / "file") in Analyser(cache_dir=tmp_path / "file").fallback


def test_bad_model_files_are_named(tmp_path):
    with pytest.raises(StomataError, match="no such model file"):
        Analyser(Path("missing.onnx"))
    (tmp_path / "finder.onnx").write_text("not a model")
    with pytest.raises(StomataError, match=r"finder\.onnx does not run on cpu"):
        Analyser(tmp_path)
