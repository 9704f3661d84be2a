import re
import subprocess
import sys
from contextlib import closing

import pytest
from apprise import Apprise

from agent.advice.alerts import Kind
from agent.config import Config
from agent.core.command import Command
from agent.daemon.alerts import Alerts
from agent.daemon.notifying import Notifying
from agent.mqtt.link import Link
from agent.notify.channels import read_channels
from agent.notify.post import Notice, Post
from agent.notify.sending import PLUGINS, send, service_for
from agent.notify.words import ABOUT
from agent.settings.addresses import check_address
from tests.support import eventually
from tests.support.manual import ROOT
from tests.support.webhook import SECRET, Webhook


class Phone:
    """The parts that notify, ticked by hand."""

    def __init__(self, urls_file, history, clock):
        cameras = [{"id": "leaf-1", "source": "simulated"}]
        config = Config.model_validate({"device_id": "bay-1", "timezone": "Asia/Tokyo", "cameras": cameras})
        self.clock, self.alerts = clock, Alerts("bay-1", history, Link(config.mqtt, "bay-1", "", history.outbox), clock)
        self.post = Post("bay-1", urls_file, history, clock, self.alerts.set)
        self.notifying = Notifying(config, clock, history, self.alerts, self.post)

    def passes(self, seconds=0):
        """Then waits for whatever is being sent."""
        self.clock.advance(seconds)
        self.notifying.tick()
        eventually(lambda: self.post.tick() or not self.post._sending, 60)


@pytest.fixture
def urls_file(tmp_path, webhook):
    (path := tmp_path / "urls").write_text(f"{webhook.url}\n")
    return path


@pytest.fixture
def phone(urls_file, history, clock):
    return Phone(urls_file, history, clock)


def test_a_flapping_fault_is_one_message_and_one_more_when_it_is_over(phone, webhook):
    for problem in ["No frames", None] * 20:
        phone.alerts.set("camera_fault", problem, "critical", "leaf-1")
        phone.passes(600)
    [message] = webhook.messages
    assert (message["title"], message["type"]) == ("bay-1: The microscope gives no picture (leaf-1)", "failure")
    assert message["message"].startswith("No frames. Check its cable")
    assert message["message"].endswith("Since 21:00 on 1 June.")
    phone.passes(3600)
    assert [each["title"][:11] for each in webhook.messages] == ["bay-1: The ", "bay-1: Over"]


def test_alerts_that_follow_closely_go_out_together_but_a_test_does_not_wait(phone, webhook):
    for code in ("disk_low", "lamp_stuck", "storage_fault"):
        phone.alerts.set(code, "Trouble", "critical" if code == "storage_fault" else "warning")
        phone.passes(10)
    assert len(webhook.messages) == 1
    phone.passes(300)
    assert webhook.messages[1]["title"] == "bay-1: Readings cannot be stored, and 1 more"
    assert "The lamp will not go off" in webhook.messages[1]["message"]
    phone.notifying.on_command(Command(action="test_alert"))
    phone.passes()
    assert webhook.messages[2]["title"] == "bay-1: Test alert"


def test_a_notice_outlasts_an_outage_and_a_restart_and_each_channel_gets_it_once(
    urls_file, webhook, history, clock, caplog
):
    with closing(Webhook()) as sound:
        urls_file.write_text(f"{webhook.url}\n{sound.url}\n")
        phone, webhook.status = Phone(urls_file, history, clock), 503
        phone.alerts.set("disk_low", "Only 3 MB are free")
        for seconds in (0, 10, 30, 60, 120, 240):
            phone.passes(seconds)
        assert webhook.attempts == 5
        [fault] = [alert["message"] for alert in phone.alerts.standing if alert["code"] == "notify_fault"]
        assert fault == "Address 1 (json) refused the message with HTTP status 503"
        assert SECRET not in caplog.text + str(phone.post.report())

        webhook.status = 200
        Phone(urls_file, history, clock).passes()
        for hook in (webhook, sound):
            assert sum("Only 3 MB are free" in each["message"] for each in hook.messages) == 1


def test_a_long_outage_keeps_the_newest_notices_in_messages_that_a_phone_takes(phone, webhook):
    for number in range(60):
        phone.post.add(Notice(f"Notice {number}", "x" * 80))
    phone.passes()
    phone.passes(300)
    assert all(len(each["message"]) <= 3000 for each in webhook.messages)
    assert re.findall(r"Notice (\d+)", str([each["message"] for each in webhook.messages])) == [
        *map(str, range(10, 60))
    ]


def test_a_missing_file_or_a_senseless_address_is_named(urls_file, history, clock):
    urls_file.unlink()
    (phone := Phone(urls_file, history, clock)).passes()
    assert "notify.urls_file: cannot read" in phone.alerts.standing[0]["message"]
    urls_file.write_text(SECRET)
    phone.notifying.on_command(Command(action="test_alert"))
    phone.passes()
    [channel] = phone.post.report()
    assert (channel["name"], channel["problem"]) == ("Address 1", "is not an address that Apprise understands")


def test_a_file_from_windows_with_comments_gives_the_same_channels(urls_file, webhook):
    clean = read_channels(urls_file)
    urls_file.write_bytes(f"\ufeff# the office\r\n\r\n  {webhook.url} \r\n{webhook.url}".encode())
    assert read_channels(urls_file) == clean


def test_a_test_alert_goes_everywhere_and_a_silent_server_holds_up_no_reading(rig, listener, webhook, urls_file):
    rig.start(notify={"urls_file": urls_file}).reading(1)
    listener.awaits("health")
    webhook.answers.clear()
    listener.send("command", {"action": "test_alert"})
    listener.awaits("alert", code="test_alert", state="raised")
    eventually(lambda: webhook.attempts, 60)
    rig.next_reading()
    assert not webhook.messages
    webhook.answers.set()
    assert webhook.message(1)["title"] == "bay-1: Test alert"
    listener.awaits("alert", code="test_alert", state="cleared")


def test_the_usual_services_are_understood_as_apprise_understands_them():
    """None of them is sent to."""
    rest = {
        "ntfy": "ntfy.example.org/stomata-abc",
        "tgram": "123456789:abcdefg_hijklmnop/-1001234",
        "mailto": "mail.example.org?user=a%40example.org&pass=p%26q&from=a%40example.org&to=b%40example.org",
        "json": "example.org/hook",
        "pover": f"{'u' * 30}@{'t' * 30}",
        "gotify": "example.org/token",
    }
    for scheme in PLUGINS:
        check_address(url := f"{scheme}://{rest[scheme.removesuffix('s')]}")
        ours, theirs = service_for(url), Apprise.instantiate(url)
        assert (type(ours), ours.url_id()) == (type(theirs), theirs.url_id())
    mail = service_for(f"mailtos://{rest['mailto']}")
    assert (mail.smtp_host, mail.user, mail.password) == ("mail.example.org", "a@example.org", "p&q")
    assert service_for("tgram://nonsense") is None and service_for("form://example.org/hook")


def test_a_file_in_the_working_folder_does_not_pass_for_apprise(webhook, tmp_path, monkeypatch):
    (tmp_path / "apprise.py").touch()
    monkeypatch.chdir(tmp_path)
    assert send(webhook.url, "Title", "Text", "info") is None and webhook.message(1)["message"] == "Text"


def test_the_daemon_does_not_import_apprise():
    script = "import sys, agent.daemon.wiring; sys.exit('apprise' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT).returncode == 0


def test_every_alert_has_its_words():
    section = (ROOT / "docs/mqtt.md").read_text().partition("## Alerts")[2].partition("\n## ")[0]
    assert set(ABOUT) == {*re.findall(r"^\| `(\w+)`", section, re.MULTILINE), *(kind.value for kind in Kind)} - {"code"}
