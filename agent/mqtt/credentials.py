"""The password and certificates, read once at start so that a mistake shows at once."""

import os
import ssl
from dataclasses import dataclass, field
from pathlib import Path

from agent.config import Mqtt
from agent.errors import StomataError

SYSTEMD_CREDENTIAL = "mqtt-password"


@dataclass(frozen=True)
class Credentials:
    username: str | None
    password: str | None = field(repr=False)
    tls: ssl.SSLContext | None

    @classmethod
    def load(cls, config: Mqtt) -> "Credentials":
        return cls(config.username, _password(config), _tls(config) if config.tls else None)


def _password(config: Mqtt) -> str | None:
    path = config.password_file
    if path is None and (folder := os.environ.get("CREDENTIALS_DIRECTORY")):
        path = next(Path(folder).glob(SYSTEMD_CREDENTIAL), None)
    try:
        return path.read_text(encoding="utf-8-sig").rstrip("\n") if path else None
    except OSError as error:
        raise StomataError(f"mqtt.password_file: cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError:
        raise StomataError(f"mqtt.password_file: {path} is not UTF-8 text") from None


def _tls(config: Mqtt) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=config.ca_file)
    except OSError as error:
        raise StomataError(f"mqtt.ca_file: cannot use {config.ca_file}: {error.strerror}") from error
    if config.cert_file:
        try:
            context.load_cert_chain(config.cert_file, config.key_file, password="")  # never prompt for a passphrase
        except OSError as error:
            raise StomataError(
                f"mqtt.cert_file: cannot use {config.cert_file} and its key: {error.strerror}"
            ) from error
    return context
