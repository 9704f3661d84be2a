"""As much of a Jetson's installation as can run without one: the script's choice of a wheel, and what it then says."""

import os
import platform
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from agent.doctor.runtime import shortcoming

CHECKOUT = Path(__file__).parents[2]
JETSON, PYPI = f"1.23.0-py3-none-linux_{platform.machine()}", f"1.32.0-py3-none-manylinux_2_17_{platform.machine()}"


def run_functions(folder, release, cudnn, commands):
    """The script's functions, with its paths in `folder` and a pip that downloads but only notes what it installs."""
    (folder / "release").write_text(release)
    functions = (CHECKOUT / "install.sh").read_text().partition("\ncheck_the_system\n")[0]
    stand_ins = f"""
        venv={folder} chosen={folder}/chosen release={folder}/release
        ldconfig() {{ echo "libcudnn.so.{cudnn} (libc6,AArch64) => /lib/libcudnn.so.{cudnn}"; }}
        pip() {{
            case "$*" in
                *--index-url*) {sys.executable} -m pip --isolated --quiet --disable-pip-version-check "$@" ;;
                *) echo pip "$@" ;;
            esac
        }}"""
    script, environment = "\n".join([functions, stand_ins, commands]), os.environ | {"PIP_CONFIG_FILE": os.devnull}
    return subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=True, env=environment).stdout


@pytest.mark.parametrize(("release", "cudnn", "index"), [("R36", 9, "jp6/cu126"), ("R38", 9, "sbsa/cu130")])
def test_each_jetpack_has_its_index(tmp_path, release, cudnn, index):
    assert run_functions(tmp_path, f"# {release} (release), REVISION: 4.3", cudnn, "jetson_index").endswith(
        index + "\n"
    )


def test_jetpack_6_0_gets_the_build_for_the_cpu(tmp_path):
    said = run_functions(
        tmp_path, "# R36 (release), REVISION: 3.0", 8, "index=$(jetson_index); install_the_gpu_runtime"
    )
    assert "JetPack 6.0 cannot load" in said and "/download onnxruntime>=1.23" in said


@pytest.mark.parametrize(("offered", "taken"), [([JETSON, PYPI], JETSON), ([PYPI], PYPI)])
def test_the_jetson_build_is_preferred_to_a_newer_one_from_pypi(tmp_path, offered, taken):
    (project := tmp_path / "index/onnxruntime-gpu").mkdir(parents=True)
    (project / "index.html").write_text("".join(f'<a href="onnxruntime_gpu-{name}.whl">a</a>' for name in offered))
    for name in offered:
        version, _, tag = name.partition("-")
        with ZipFile(project / f"onnxruntime_gpu-{name}.whl", "w") as wheel:
            info = f"onnxruntime_gpu-{version}.dist-info"
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: onnxruntime-gpu\nVersion: {version}\n")
            wheel.writestr(f"{info}/WHEEL", f"Wheel-Version: 1.0\nTag: {tag}\n")
    said = run_functions(tmp_path, "# R38 ", 9, f"index={project.parent.as_uri()}; install_the_gpu_runtime")
    assert said.splitlines()[-1] == f"pip install {tmp_path}/download/onnxruntime_gpu-{taken}.whl"


@pytest.mark.parametrize(
    ("libraries", "truth", "provider"),
    [
        ({"cuda": "", "tensorrt": "libonnxruntime_providers_shared.so"}, None, None),
        ({"cuda": "libcudnn.so.9", "tensorrt": "libnvinfer.so.10"}, "needs libcudnn.so.9", "cpu"),
        ({"cuda": "", "tensorrt": "libnvinfer.so.10"}, "needs libnvinfer.so.10", "cuda"),
        ({"cuda": ""}, "built without TensorRT", "cuda"),
        ({}, "built without TensorRT", "cpu"),
    ],
)
def test_it_says_what_the_installed_build_can_do(tmp_path, monkeypatch, libraries, truth, provider):
    (tmp_path / "capi").mkdir()
    for name, lacks in libraries.items():
        (tmp_path / f"capi/libonnxruntime_providers_{name}.so").write_text(lacks and f"\t{lacks} => not found\n")
    (tmp_path / "ldd").write_text('#!/bin/sh\ncat "$1"\n')
    (tmp_path / "ldd").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    if truth is None:
        assert shortcoming(tmp_path) is None
    else:
        state, remedy = shortcoming(tmp_path)
        assert truth in state and state.endswith(f"runs on {provider}") and f'provider = "{provider}"' in remedy


def test_no_later_rule_can_take_a_lamp_back_and_the_unit_may_hold_a_port_off():
    rules = (CHECKOUT / "firmware_config/udev/70-stomata.rules").read_text()
    assert 'GROUP:="stomata"' in rules and 'GROUP="' not in rules and 'MODE="' not in rules
    assert "\nReadWritePaths=-/etc/stomata -/sys/devices\n" in (CHECKOUT / "systemd/stomata.service").read_text()
