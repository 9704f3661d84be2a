"""The page's password, read once at start so that a mistake shows at once."""

from agent.config import Web
from agent.config.passwords import read_password
from agent.core.errors import StomataError

SYSTEMD_CREDENTIAL = "web-password"
SHORTEST = 8


def page_password(web: Web) -> str | None:
    password = read_password("web.password_file", web.password_file, SYSTEMD_CREDENTIAL)
    if password is None and not web.private:
        raise StomataError(
            "The page would be open to other machines, so it needs a password. "
            'Set web.password_file, or use web.host = "127.0.0.1" with no web.names'
        )
    if password is not None and len(password) < SHORTEST:
        raise StomataError(f"The page's password must have at least {SHORTEST} characters")
    return password
