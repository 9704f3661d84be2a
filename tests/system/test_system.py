"""install.sh and the hardened unit on a real kernel, with real systemd and V4L2. The tests are one story, in order."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.system.guest import Guest

pytestmark = pytest.mark.skipif("STOMATA_SYSTEM" not in os.environ, reason="`make test-system` runs these")

DATA = "/var/lib/stomata"
SUBSCRIBE = "mosquitto_sub -p 18883 -u bay-1 -P sesame -C 1 -W 600 -t"
CONFIG = """
device_id = "bay-1"
[[cameras]]
id = "usb"
source = "/dev/v4l/by-path/platform-vivid.0-video-index0"
width = 640
height = 360
pixel_format = "YUYV"
settle_timeout = "60s"
timeout = "3m"
[[cameras]]
id = "drawn"
source = "/srv/leaf"
timeout = "3m"
[schedule]
every = "10s"
[model]
timeout = "5m"
[house]
latitude = 52.0
longitude = 4.5
[web]
port = 18080
[storage]
min_free_mb = 50
[mqtt]
port = 18883
username = "bay-1"
"""
SET_UP = f"""
cat > /etc/stomata/config.toml << 'END'{CONFIG}END
install -m 600 /dev/null /etc/stomata/mqtt-password
echo sesame > /etc/stomata/mqtt-password
mkdir -p /etc/systemd/system/stomata.service.d
printf '[Service]\\nLoadCredential=mqtt-password:/etc/stomata/mqtt-password\\n' \
    > /etc/systemd/system/stomata.service.d/password.conf
mosquitto_passwd -c -b /etc/mosquitto/passwords bay-1 sesame
chown mosquitto /etc/mosquitto/passwords
printf 'listener 18883 127.0.0.1\\npassword_file /etc/mosquitto/passwords\\n' > /etc/mosquitto/conf.d/test.conf
useradd --groups stomata grower
systemctl daemon-reload
systemctl restart mosquitto stomata
"""


@pytest.fixture(scope="module")
def guest():
    folder = Path(os.environ["STOMATA_SYSTEM"]).absolute()
    build = Path(__file__).with_name("build-image.sh")
    subprocess.run([build, folder], env=os.environ | {"PYTHON": sys.executable}, check=True)
    guest = Guest(folder)
    try:
        guest.boot()
        yield guest
        print(guest.run("journalctl -u stomata --no-pager", check=False))
    finally:
        guest.cut_the_power()


def sql(guest, query, user="root"):
    return json.loads(guest.run(f'runuser -u {user} -- sqlite3 -readonly -json {DATA}/history.db "{query}"') or "[]")


def next_reading(guest, where):
    [last] = sql(guest, "SELECT coalesce(max(seq), 0) AS seq FROM reading")
    return guest.until(lambda: sql(guest, f"SELECT * FROM reading WHERE seq > {last['seq']} AND {where}"))[0]


def unit(guest, name):
    return guest.run(f"systemctl show stomata --value --property {name}")


def wait_until_active(guest):
    guest.until(lambda: unit(guest, "ActiveState") == "active")


def test_the_first_boot_runs_with_no_camera_and_no_broker(guest):
    wait_until_active(guest)
    [reading] = guest.until(lambda: sql(guest, "SELECT * FROM readings LIMIT 1"))
    assert (reading["status"], "not connected" in reading["fault"]) == ("camera_fault", True)
    status = guest.run(f"cat /proc/{unit(guest, 'MainPID')}/status")
    assert "NoNewPrivs:\t1" in status and "Seccomp:\t2" in status and "Uid:\t0" not in status


def test_it_captures_through_v4l2_and_signs_in_with_a_credential(guest):
    guest.run(SET_UP)
    assert next_reading(guest, "camera = 'usb'")["status"] == "no_leaf"  # vivid shows colour bars
    assert next_reading(guest, "camera = 'drawn'")["status"] == "ok"
    heard = guest.run(f"{SUBSCRIBE} stomata/bay-1/usb/reading")
    assert json.loads(heard)["live"] == 1
    guest.run("""python3 -c 'import urllib.request as u; u.urlopen("http://127.0.0.1:18080/api/now")'""")
    assert unit(guest, "NRestarts") == "0"


def test_an_unplugged_camera_is_a_fault_until_it_returns(guest):
    guest.until(lambda: not guest.run("modprobe -r vivid", check=False))  # refused during a capture
    assert "not connected" in next_reading(guest, "camera = 'usb'")["fault"]
    guest.run("modprobe vivid vid_cap_nr=7")  # under another number
    assert next_reading(guest, "camera = 'usb' AND status != 'camera_fault'")["status"] == "no_leaf"
    assert unit(guest, "NRestarts") == "0"


def test_the_watchdog_restarts_a_frozen_daemon(guest):
    frozen = unit(guest, "MainPID")
    guest.run(f"kill -STOP {frozen}")
    guest.until(lambda: unit(guest, "MainPID") not in (frozen, "0"))
    assert "Watchdog timeout" in guest.run("journalctl -u stomata")
    wait_until_active(guest)
    assert next_reading(guest, "camera = 'drawn'")["status"] == "ok"
    assert guest.run("pgrep --count -u stomata") == "2"


def test_doctor_and_backup_work_beside_the_service(guest):
    checks = [json.loads(line) for line in guest.run("stomata doctor --json 2> /dev/null", check=False).splitlines()]
    assert {"broker", "camera", "permissions", "provider"} <= {check["check"] for check in checks}
    assert [check for check in checks if check["verdict"] == "fail"] == []
    assert any("YUYV: " in check["detail"] and "640×360" in check["detail"] for check in checks)
    guest.run("stomata backup /root/backup.zip")
    assert "running" in guest.run("! stomata restore /root/backup.zip")
    assert guest.run(f"find {DATA} ! -user stomata") == ""


def test_the_group_reads_a_stopped_history_even_after_root_has_opened_it(guest):
    guest.run("systemctl stop stomata")
    assert unit(guest, "Result") == "success"
    guest.run(f"stomata restore /root/backup.zip && sqlite3 {DATA}/history.db 'SELECT count(*) FROM readings'")
    assert sql(guest, "SELECT * FROM readings", user="grower")
    assert "drawn" in guest.run("runuser -u grower -- stomata history")
    guest.run("systemctl start stomata")


def test_installing_again_keeps_the_config_and_the_data(guest):
    before = sql(guest, "SELECT id FROM readings")
    guest.run("cd /srv/checkout && ./install.sh")
    assert guest.run("find /srv/checkout -name __pycache__") == ""
    assert unit(guest, "ActiveState") == "active"
    assert guest.run("cat /etc/stomata/config.toml") == CONFIG.strip()
    assert sql(guest, "SELECT id FROM readings")[: len(before)] == before
    assert next_reading(guest, "camera = 'drawn'")["status"] == "ok"


def ask_the_page(guest, path, body=None, check=True):
    script = f"""
import urllib.request as web
password = open("/etc/stomata/web-password").read().strip()
headers = {{"Authorization": "Bearer " + password, "Content-Type": "application/json"}}
request = web.Request("http://127.0.0.1:18080/{path}", {body and json.dumps(body).encode()}, headers)
print(web.urlopen(request).read().decode())
"""
    return guest.run(f"python3 -c {shlex.quote(script)}", check=check)


def test_the_hardened_unit_saves_and_applies_a_setting(guest):
    assert "Its password is" in guest.run("PAGE=network /srv/checkout/install.sh")
    process = unit(guest, "MainPID")
    ask_the_page(guest, "actions/settings", {"values": {"crop.name": "basil"}})
    assert "basil" in guest.run("cat /etc/stomata/config.toml")
    assert "basil" not in guest.run("cat /etc/stomata/config.toml.last-good")
    guest.until(lambda: '"crop.name":"basil"' in ask_the_page(guest, "api/settings", check=False))
    assert next_reading(guest, "camera = 'drawn'")["status"] == "ok"
    assert (unit(guest, "MainPID"), unit(guest, "ActiveState")) == (process, "active")
    assert guest.run("stat -c %U:%a /etc/stomata/mqtt-password /etc/stomata/web-password").split() == [
        "root:600",
        "stomata:600",
    ]


def test_only_the_udev_rules_let_the_hardened_unit_hold_a_usb_port_off(guest):
    port = "/sys/bus/usb/devices/1-0:1.0/usb1-port1/disable"
    as_the_service = f"nsenter --target {unit(guest, 'MainPID')} --mount runuser -u stomata --"
    hold_off = f"{as_the_service} sh -c 'echo 1 > {port}'"
    plug_in = "modprobe dummy_hcd && udevadm settle"  # a root hub, whose vendor is 1d6b
    guest.run(plug_in)
    assert "Permission denied" in guest.run(hold_off, check=False)
    guest.run("sed -i -e s/^#SUBSYSTEM/SUBSYSTEM/ -e s/2109/1d6b/ /etc/udev/rules.d/70-stomata.rules")
    guest.run(f"udevadm control --reload && modprobe -r dummy_hcd && {plug_in}")
    guest.run(hold_off)
    assert guest.run("stat -c %G:%a /dev/bus/usb/001/001") == "stomata:664"
    writable = guest.run(f"{as_the_service} find /sys -type f -writable 2> /dev/null", check=False)
    assert [Path(path).name for path in writable.split()] == ["disable"]


def test_it_starts_on_a_full_disk_and_says_so(guest):
    guest.run(f"systemctl stop stomata; rm -r {DATA}/pictures; fallocate -l $(df -B1 --output=avail / | tail -1) /full")
    guest.run("dd if=/dev/zero of=/fuller bs=1M || systemctl start stomata")
    guest.until(lambda: "storage_fault" in guest.run(f"{SUBSCRIBE} stomata/bay-1/health"))
    before = sql(guest, "SELECT id FROM readings")
    guest.run("rm /full /fuller")
    guest.until(lambda: "storage_fault" not in guest.run(f"{SUBSCRIBE} stomata/bay-1/health"))
    assert len(sql(guest, "SELECT id FROM readings")) > len(before)
    assert next_reading(guest, "camera = 'drawn'")["picture"]
    assert unit(guest, "NRestarts") == "0"


def test_a_power_cut_during_a_write_loses_no_stored_reading_and_a_lost_date_is_flagged(guest):
    stored = sql(guest, "SELECT id, picture FROM readings")
    guest.cut_the_power_during_a_write(f"{DATA}/history.db-wal")
    guest.boot(clock="2000-01-01")
    wait_until_active(guest)
    assert next_reading(guest, "camera = 'drawn'")["clock_trusted"] == 0
    assert sql(guest, "PRAGMA integrity_check") == [{"integrity_check": "ok"}]
    assert sql(guest, "SELECT id, picture FROM readings")[: len(stored)] == stored
    assert guest.run(f"find {DATA} -name 'damaged-*' -o -name '*.jpg' -empty") == ""
