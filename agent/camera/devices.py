"""Which video node a configured path means, refusing paths that could mean another camera after a reboot."""

from dataclasses import dataclass
from pathlib import Path

from agent.core.errors import StomataError


@dataclass(frozen=True)
class UsbCamera:
    node: Path
    identity: tuple[str, ...]  # vendor, product and serial number: what /dev/v4l/by-id is made from
    stable_path: Path | None


def usb_cameras(root: Path = Path("/")) -> list[UsbCamera]:
    by_path = {link.resolve(): link for link in sorted((root / "dev/v4l/by-path").glob("*"), reverse=True)}
    cameras = []
    for entry in sorted((root / "sys/class/video4linux").glob("video*")):
        identity = _usb_identity(entry)
        if any(identity) and _attribute(entry / "index") == "0":
            node = root / "dev" / entry.name
            cameras.append(UsbCamera(node, identity, by_path.get(node)))
    return cameras


def resolve_camera(source: Path, root: Path = Path("/")) -> Path:
    cameras = usb_cameras(root)
    choices = ", ".join(str(camera.stable_path or camera.node) for camera in cameras) or "none"
    if not source.exists():
        raise StomataError(f"{source} is not connected (USB cameras present: {choices})")
    node = source.resolve()
    identity = _usb_identity(root / "sys/class/video4linux" / node.name)
    if not any(identity):
        return node
    if node not in [camera.node for camera in cameras]:
        raise StomataError(f"{source} carries a camera's metadata, not its pictures; use one of: {choices}")
    twins = [camera for camera in cameras if camera.identity == identity]
    if (source.parent.name == "by-id" and len(twins) > 1) or (source == node and len(cameras) > 1):
        raise StomataError(f"{source} may be another camera after a reboot; use one of: {choices}")
    return node


def _usb_identity(entry: Path) -> tuple[str, ...]:
    device = (entry / "device").resolve().parent
    return tuple(_attribute(device / name) for name in ("idVendor", "idProduct", "serial"))


def _attribute(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""
