"""Runs the daemon from its config file, and again from the start each time that the page has saved that file."""

import gc
import logging
from collections.abc import Callable
from pathlib import Path

from agent.core.errors import describe
from agent.core.memory import give_back_memory
from agent.daemon.wiring import Daemon
from agent.settings.file import ConfigFile

log = logging.getLogger(__name__)


class Service:
    def __init__(self, path: Path, build: Callable[..., Daemon] = Daemon) -> None:
        self._build, self._stopping = build, False
        self._begin(ConfigFile(path), undone=None)

    def run(self) -> None:
        self.daemon.run()
        while self.daemon.restarting and not self._stopping:
            log.info("Starting again with the new settings")
            good = self._file
            try:
                self._run(ConfigFile(good.path), undone=None)
            except Exception as error:
                if self._file is not good and self.daemon.loop.started:
                    raise
                kept = good.undo()
                self._run(good, f"The new settings did not work, and were moved to {kept}. {describe(error)}")

    def stop(self) -> None:
        """From any thread or signal handler."""
        self._stopping = True
        self.daemon.stop()

    def _run(self, file: ConfigFile, undone: str | None) -> None:
        self._begin(file, undone)
        gc.collect()  # the daemon before this one
        give_back_memory()
        if self._stopping:
            self.daemon.stop()
        self.daemon.run()

    def _begin(self, file: ConfigFile, undone: str | None) -> None:
        self.daemon, self._file = self._build(file.config, file=file), file
        self.daemon.alerts.set("settings_undone", undone)
