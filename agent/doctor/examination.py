"""All the checks, in order."""

import os
from collections.abc import Iterator
from pathlib import Path

from agent.advice.setup import setup_problems
from agent.config import load_config
from agent.core.clock import Clock
from agent.core.errors import StomataError
from agent.daemon.timetable import gaps_s
from agent.doctor import broker, cameras, machine, notifications, providers, service
from agent.doctor.check import Check, fail, ok, warn
from agent.mqtt.credentials import Credentials
from agent.storage.data_dir import act_as, owner_of
from agent.web.password import page_password


def examine(config_file: Path, of_the_service: bool) -> Iterator[Check]:
    """Root becomes the daemon's user part of the way through, so that what works here works for the daemon."""
    try:
        config = load_config(config_file)
        if of_the_service:  # read the passwords that the unit hands over, while we still may
            os.environ.setdefault("CREDENTIALS_DIRECTORY", str(config_file.parent))
        credentials = Credentials.load(config.mqtt)
        page_password(config.web)
        zone = config.zone
    except StomataError as error:
        yield fail("config", str(error), "Correct it; docs/configuration.md lists every key")
        yield from cameras.attached()
        return
    yield ok("config", f"{config_file}: device {config.device_id}")
    for problem in setup_problems(config.growing, gaps_s(config.schedule, zone, Clock())[1]):
        cause, _, remedy = problem.partition(": ")
        yield warn("advice", cause, remedy)
    if of_the_service:
        yield from service.unit(config)
    act_as(service.USER if of_the_service else owner_of(config.data_dir))
    yield from machine.permissions(config, config_file)
    yield machine.disk(config)
    yield machine.clock()
    yield from service.history(config)
    yield from broker.check(config, credentials)
    yield from notifications.check(config)
    yield from cameras.attached()
    yield from providers.check(config)
    yield from cameras.configured(config)
