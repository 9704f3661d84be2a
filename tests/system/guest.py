"""A Debian machine in QEMU, with one emulated CPU and no network, driven through QEMU's guest agent."""

import json
import socket
import subprocess
import time
from base64 import b64decode
from contextlib import suppress

PATIENCE_S = 900  # emulation is some twenty times slower than the host


class Guest:
    def __init__(self, folder):
        self._folder = folder
        self._qemu = self._agent = None

    def boot(self, clock="utc"):
        folder = self._folder
        [kernel], [initrd] = (folder / "base/boot").glob("vmlinuz-*"), (folder / "base/boot").glob("initrd.img-*")
        self._qemu = subprocess.Popen(
            [
                *f"qemu-system-x86_64 -accel tcg -cpu Nehalem -smp 1 -m 1G -rtc base={clock}".split(),
                *f"-nodefaults -nic none -display none -serial file:{folder}/console.log".split(),
                *f"-drive file={folder}/disk.img,format=raw,if=virtio -kernel {kernel} -initrd {initrd}".split(),
                *("-append", "root=/dev/vda console=ttyS0 quiet mitigations=off"),
                *f"-chardev socket,id=agent,path={folder}/agent.sock,server=on,wait=off -device virtio-serial".split(),
                *("-device", "virtserialport,chardev=agent,name=org.qemu.guest_agent.0"),
            ],
            stdin=subprocess.DEVNULL,
        )
        self.until(self._connect)

    def cut_the_power(self):
        """Whatever the guest has not yet handed to its disk is lost."""
        if self._qemu:
            self._qemu.kill()
            self._qemu.wait()
        if self._agent:
            self._agent.close()
        self._qemu = self._agent = None

    def cut_the_power_during_a_write(self, file):
        """The guest calls out as soon as the file changes."""
        console = self._folder / "console.log"
        script = f"inotifywait -qq -e modify {file} && echo WRITING > /dev/ttyS0"
        self._ask("guest-exec", path="/usr/bin/chrt", arg=["50", "sh", "-c", script])
        self.until(lambda: b"WRITING" in console.read_bytes(), 0.001)
        self.cut_the_power()

    def run(self, script, check=True):
        """What a shell script, run as root, prints."""
        arguments = {"path": "/bin/sh", "arg": ["-ec", f"exec 2>&1\n{script}"], "capture-output": True}
        pid = self._ask("guest-exec", **arguments)["pid"]
        done = self.until(lambda: (status := self._ask("guest-exec-status", pid=pid))["exited"] and status, 0.2)
        output = b64decode(done.get("out-data", "")).decode(errors="replace").strip()
        assert not check or done.get("exitcode") == 0, f"{script}\n{output}"
        return output

    def until(self, check, every_s=2):
        deadline = time.monotonic() + PATIENCE_S
        while not (result := check()):
            assert self._qemu.poll() is None, "QEMU has stopped"
            assert time.monotonic() < deadline, "the awaited condition never held"
            time.sleep(every_s)
        return result

    def _connect(self):
        with socket.socket(socket.AF_UNIX) as link, suppress(FileNotFoundError, ConnectionRefusedError):
            link.connect(str(self._folder / "agent.sock"))
            link.settimeout(PATIENCE_S)
            self._agent = link.makefile("rw")  # keeps the socket open
            return self._ask("guest-ping") == {}
        return False

    def _ask(self, command, **arguments):
        print(json.dumps({"execute": command, "arguments": arguments}), file=self._agent, flush=True)
        return json.loads(self._agent.readline())["return"]
