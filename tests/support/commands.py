"""The `stomata` command, in this process, on a config that matches the rig's."""

from typer.testing import CliRunner

from agent.cli import app


def write_config(folder, port, source="simulated", data_dir="data", extra=""):
    (path := folder / "config.toml").write_text(
        f'device_id = "bay-1"\ndata_dir = "{data_dir}"\ntimezone = "UTC"\n'
        f'[[cameras]]\nid = "leaf-1"\nsource = "{source}"\n[model]\nmin_readable = 1\n[storage]\nmin_free_mb = 0\n'
        f'[web]\nport = 0\n[mqtt]\nhost = "127.0.0.1"\nport = {port}\n{extra}'
    )
    return path


def stomata(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
