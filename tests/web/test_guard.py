import socket
from base64 import b64encode

import pytest

from agent.core.errors import StomataError
from agent.daemon.wiring import Daemon
from tests.support import eventually

PAUSE = "/actions/command", {"action": "pause"}
PASSWORD = "grüne Blätter"


@pytest.fixture
def password_file(tmp_path):
    (tmp_path / "password").write_bytes(f"\ufeff{PASSWORD}\r\n".encode())
    return tmp_path / "password"


@pytest.mark.parametrize("web", [{"host": "0.0.0.0"}, {"host": "::"}, {"host": "bay-1"}, {"names": ["bay.example"]}])
def test_a_page_that_others_could_reach_needs_a_password(rig, web):
    with pytest.raises(StomataError, match="needs a password"):
        Daemon(rig.config(web=web | {"port": 0}))


def test_an_empty_password_is_none(rig, password_file):
    password_file.write_text("\n")
    with pytest.raises(StomataError, match="at least 8"):
        Daemon(rig.config(web={"port": 0, "password_file": password_file}))


def test_other_sites_can_neither_read_nor_act(serve):
    page = serve()
    assert page.ask("/api/now", headers={"Host": "elsewhere.example"}).status == 421
    assert page.ask("/api/now", headers={"Sec-Fetch-Site": "same-site"}).status == 403
    assert page.ask(*PAUSE, {"Origin": "http://elsewhere.example"}).status == 403
    assert page.ask(*PAUSE, {"Origin": "null"}).status == 403
    assert page.ask(*PAUSE, {"Content-Type": "text/plain"}).status == 415
    assert page.get("now")["health"]["paused"] == []

    assert page.ask("/", headers={"Sec-Fetch-Site": "cross-site"}).status == 200  # a link from a dashboard
    assert page.ask("/api/now", headers={"Host": "localhost:8000"}).status == 200  # through a tunnel
    assert page.ask(*PAUSE, {"Origin": page.url.rstrip("/")}).status == 200
    assert page.get("now")["health"]["paused"] == ["leaf-1"]


def test_the_password_guards_all_data(serve, rig, password_file):
    page = serve(web={"port": 0, "password_file": password_file})
    picture = f"/api/readings/{rig.reading(1)['id']}/picture.jpg"
    paths = ["/api/now", "/metrics", "/api/readings.csv", "/api/labels.zip", picture]
    assert {page.ask(path).status for path in paths} == {page.ask(*PAUSE).status} == {401}
    assert page.ask("/healthz").json == {"status": "ok"}

    basic = {"Authorization": f"Basic {b64encode(f'any:{PASSWORD}'.encode()).decode()}"}
    assert page.ask("/metrics", headers=basic).status == 200
    cookie = page.ask("/login", {"password": PASSWORD}).headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=Strict" in cookie

    assert [page.ask("/login", {"password": "wrong"}).status for _ in range(11)] == [401] * 10 + [429]
    assert page.ask("/metrics", headers=basic).status == 429
    assert page.ask(picture, headers={"Cookie": cookie.split(";")[0]}).status == 200


def test_two_devices_behind_one_name_have_cookies_of_their_own(serve, rig, password_file, tmp_path):
    names = set()
    for folder in "one", "other":
        rig.data_dir = tmp_path / folder
        page = serve(web={"port": 0, "password_file": password_file})
        names.add(page.ask("/login", {"password": PASSWORD}).headers["Set-Cookie"].split("=")[0])
        rig.stop()
    assert len(names) == 2


def test_measuring_goes_on_when_the_port_is_taken(rig):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        rig.start(web={"port": taken.getsockname()[1]})
        assert rig.reading(1)["status"] == "ok"
        assert "page_unavailable" in rig.alerts()
    rig.clock.advance(31)
    assert rig.page().ask("/healthz").status == 200
    eventually(lambda: "page_unavailable" not in rig.alerts())
