"""For install.sh: puts the page on the network with a password, and says where it is."""

import os
import secrets
import socket
import subprocess
import sys
from pathlib import Path

from agent.core.errors import StomataError
from agent.settings.file import ConfigFile
from agent.storage.files import write_whole

PASSWORD_FILE = "web-password"
_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none that look alike


def open_to_the_network(path: Path) -> str:
    """A password that is there already is kept, be it a systemd credential."""
    file = ConfigFile(path)
    web, edits = file.config.web, {"web.host": "0.0.0.0"}
    if not (secret := web.password_file or file.path.with_name(PASSWORD_FILE)).exists():
        password = "-".join("".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(3))
        write_whole(secret, f"{password}\n".encode(), 0o600)
        told = f"Its password is {password}, which is kept in {secret}"
    else:
        told = f"Its password is in {secret}"
    if not web.password_file and os.access(secret, os.R_OK):
        edits["web.password_file"] = PASSWORD_FILE
    file.save(file.edited(edits))
    listed = subprocess.run(["hostname", "-I"], capture_output=True, text=True).stdout.split()
    hosts = [f"{socket.gethostname()}.local", *(address for address in listed if ":" not in address)]
    return f"The page is at {' or '.join(f'http://{host}:{web.port}/#settings' for host in hosts)}\n    {told}"


if __name__ == "__main__":
    try:
        print(open_to_the_network(Path(sys.argv[1])))
    except StomataError as error:
        sys.exit(f"Error: {error}")
