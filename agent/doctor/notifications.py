"""Checks the addresses for notifications, and sends nothing to them."""

from collections.abc import Iterator
from shlex import quote
from stat import S_IROTH

from agent.config import Config
from agent.core.errors import StomataError
from agent.doctor.check import Check, fail, ok, warn
from agent.notify.channels import read_channels
from agent.notify.sending import service_for

_ADD = "Add one under Settings on the page, or see docs/notifications.md"


def check(config: Config) -> Iterator[Check]:
    path = config.notify.urls_file
    try:
        channels = read_channels(path)
    except StomataError as error:
        yield fail("notify", str(error), "Check notify.urls_file, and that the daemon's user owns that file")
        return
    if not path or not channels:
        if config.notify.daily_report:
            yield warn("notify", "notify.daily_report is set, but there is no address to send it to", _ADD)
        else:
            yield ok("notify", "no address is set, so the device sends nothing to a phone")
        return
    if path.stat().st_mode & S_IROTH:
        yield warn("notify", f"Every user can read the secrets in {path}", f"sudo chmod o-r {quote(str(path))}")
    for channel in channels:
        if service_for(channel.url) is None:
            remedy = f"Correct it in {path}; docs/notifications.md shows how addresses are written"
            yield fail("notify", f"{channel.name} is not one that Apprise understands", remedy)
        else:
            yield ok("notify", f"{channel.name} is well formed; the command test_alert shows whether messages arrive")
