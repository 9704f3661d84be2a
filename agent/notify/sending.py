"""Sends one message. Apprise runs in a process of its own, which can be ended and gives its memory back."""

import json
import logging
import re
import subprocess
import sys
from importlib import import_module
from io import StringIO
from typing import Any

DEADLINE_S = 45
_KINDS = {"info": "info", "warning": "warning", "critical": "failure"}
# The usual services, by scheme. Loading only the one that is needed spares the 13 MB of Apprise's other plug-ins.
PLUGINS = {
    **dict.fromkeys(("ntfy", "ntfys"), ("ntfy", "NotifyNtfy")),
    "tgram": ("telegram", "NotifyTelegram"),
    **dict.fromkeys(("mailto", "mailtos"), ("email", "NotifyEmail")),
    **dict.fromkeys(("json", "jsons"), ("custom_json", "NotifyJSON")),
    "pover": ("pushover", "NotifyPushover"),
    **dict.fromkeys(("gotify", "gotifys"), ("gotify", "NotifyGotify")),
}


def send(url: str, title: str, body: str, severity: str) -> str | None:
    """What went wrong, if anything. The URL goes through a pipe, since any user can read a command line."""
    order, program = json.dumps([url, title, body, severity]), [sys.executable, "-m", __name__]
    try:
        # From the root, since `-m` lets any file in the working folder pass for a library.
        done = subprocess.run(program, cwd="/", input=order, capture_output=True, text=True, timeout=DEADLINE_S)
    except subprocess.TimeoutExpired:
        return f"gave no answer in {DEADLINE_S} s"
    except OSError as error:
        return f"could not be tried: {error.strerror}"
    return "could not be tried, as Apprise failed" if done.returncode else done.stdout.strip() or None


def service_for(url: str) -> Any:
    """None if Apprise does not understand the URL."""
    from apprise import Apprise, AppriseAsset

    logging.getLogger("apprise").propagate = False  # its complaints may quote the URL
    asset = AppriseAsset(app_id="Stomata", app_desc="Stomata", image_url_mask="", image_url_logo="")
    if not (usual := PLUGINS.get(url.partition("://")[0])):
        return Apprise.instantiate(url, asset)
    plugin = getattr(import_module(f"apprise.plugins.{usual[0]}"), usual[1])
    try:
        return plugin(**plugin.parse_url(url) | {"asset": asset})
    except Exception:  # as Apprise itself does, since each plug-in has its own
        return None


def _send_here(url: str, title: str, body: str, severity: str) -> str:
    from apprise import Apprise, NotifyFormat, NotifyType

    logging.getLogger("apprise").addHandler(logging.StreamHandler(log := StringIO()))
    if (service := service_for(url)) is None:
        return "is not an address that Apprise understands"
    if Apprise(service).notify(body, title, NotifyType(_KINDS[severity]), NotifyFormat.TEXT):
        return ""
    status = re.search(r"error=(\d{3})\b", log.getvalue())  # the rest of its log may quote the URL
    return f"refused the message with HTTP status {status[1]}" if status else "could not be reached or signed in to"


if __name__ == "__main__":
    print(_send_here(*json.load(sys.stdin)))
