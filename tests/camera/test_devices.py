import pytest

from agent.camera.devices import resolve_camera
from agent.core.errors import StomataError


def plug_in(root, port, picture, metadata, serial="0001"):
    usb = root / "sys/devices" / port
    (usb / "interface").mkdir(parents=True)
    for name, value in {"idVendor": "a168", "idProduct": "0980", "serial": serial}.items():
        (usb / name).write_text(value + "\n")
    for index, name in enumerate([picture, metadata]):
        entry = root / "sys/class/video4linux" / name
        entry.mkdir(parents=True)
        (entry / "index").write_text(f"{index}\n")
        (entry / "device").symlink_to(usb / "interface")
        for link in (root / f"dev/v4l/by-path/{port}-index{index}", root / f"dev/v4l/by-id/{serial}-index{index}"):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(root / "dev" / name)
        (root / "dev" / name).touch()


@pytest.fixture
def twins(tmp_path):
    plug_in(tmp_path, "port1", "video3", "video0")
    plug_in(tmp_path, "port2", "video1", "video2")
    return lambda path: resolve_camera(tmp_path / "dev" / path, tmp_path).name


def test_each_port_finds_its_own_camera(twins):
    assert [twins(f"v4l/by-path/port{port}-index0") for port in (1, 2)] == ["video3", "video1"]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("v4l/by-id/0001-index0", "another camera after a reboot"),
        ("video1", "another camera after a reboot"),
        ("v4l/by-path/port1-index1", "metadata"),
        ("v4l/by-path/port9-index0", "not connected"),
    ],
)
def test_a_doubtful_path_is_refused_and_the_right_ones_are_offered(twins, path, cause):
    with pytest.raises(StomataError, match=f"{cause}.*by-path/port2-index0"):
        twins(path)


def test_any_name_will_do_for_the_only_camera(tmp_path):
    plug_in(tmp_path, "port1", "video0", "video1")
    for path in ("dev/video0", "dev/v4l/by-id/0001-index0"):
        assert resolve_camera(tmp_path / path, tmp_path).name == "video0"
