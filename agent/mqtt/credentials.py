"""The password and certificates, read once at start so that a mistake shows at once."""

import ssl
from dataclasses import dataclass, field

from agent.config import Mqtt
from agent.config.passwords import read_password
from agent.core.errors import StomataError

SYSTEMD_CREDENTIAL = "mqtt-password"


@dataclass(frozen=True)
class Credentials:
    username: str | None
    password: str | None = field(repr=False)
    tls: ssl.SSLContext | None

    @classmethod
    def load(cls, config: Mqtt) -> "Credentials":
        password = read_password("mqtt.password_file", config.password_file, SYSTEMD_CREDENTIAL)
        return cls(config.username, password, _tls(config) if config.tls else None)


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
