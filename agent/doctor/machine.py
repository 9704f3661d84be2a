"""Permissions, the disk and the clock."""

import os
import pwd
import shutil
from collections.abc import Iterator
from datetime import datetime, timezone
from pathlib import Path
from shlex import quote

from agent.config import Config
from agent.daemon.clock_trust import EARLIEST, is_synchronised
from agent.doctor.check import Check, fail, ok, warn
from agent.storage.pictures import MB

NEARLY_FULL_MB = 50


def permissions(config: Config, config_file: Path) -> Iterator[Check]:
    user, folder = _user(), _nearest_existing(config.data_dir)
    written = [folder, *(folder.iterdir() if folder == config.data_dir and os.access(folder, os.R_OK) else [])]
    mqtt = config.mqtt
    read = [config_file, config.model.path, mqtt.password_file, mqtt.ca_file, mqtt.cert_file, mqtt.key_file]
    read.append(config.web.password_file)
    problems = [
        fail("permissions", f"{user} cannot read {path}", f"If it exists: sudo chown {user} {quote(str(path))}")
        for path in read
        if path and not os.access(path, os.R_OK)
    ]
    if barred := [path for path in written if not os.access(path, os.W_OK) and path.name != "lost+found"]:
        data_dir = quote(str(config.data_dir))
        mend = f"sudo mkdir -p {data_dir} && sudo chown -R {user}: {data_dir}"
        remedy = f"If the daemon runs as another user, use `sudo stomata doctor`. Otherwise: {mend}"
        problems.append(fail("permissions", f"{user} cannot write to {barred[0]}", remedy))
    yield from problems or [ok("permissions", f"{user} can write to {config.data_dir}")]


def disk(config: Config) -> Check:
    free_mb, wanted_mb = shutil.disk_usage(_nearest_existing(config.data_dir)).free // MB, config.storage.min_free_mb
    detail, remedy = f"{free_mb:,} MB free", "Free some space, or move data_dir to a larger disk"
    if free_mb < NEARLY_FULL_MB:
        return fail("disk", detail, remedy)
    if free_mb < wanted_mb:
        return warn("disk", f"{detail}; no pictures are stored below {wanted_mb:,} MB", remedy)
    return ok("disk", detail)


def clock() -> Check:
    now = datetime.now(timezone.utc)
    detail, remedy = f"{now:%Y-%m-%d %H:%M} UTC", "sudo timedatectl set-ntp true; with no network, fit a clock battery"
    if now < EARLIEST:
        return fail("clock", f"{detail}: it was never set", remedy)
    if not is_synchronised():
        return warn("clock", f"{detail}, but no time server vouches for it", remedy)
    return ok("clock", f"{detail}, synchronised")


def _user() -> str:
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:  # as in a container
        return str(os.geteuid())


def _nearest_existing(folder: Path) -> Path:
    return next(path for path in (folder, *folder.parents) if os.access(path, os.F_OK))
