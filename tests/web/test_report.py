from tests.support import eventually
from tests.support.rig import NOON
from tests.support.season import fill_season


def test_yesterday_is_a_card_and_each_older_day_has_its_own(serve, rig, browser):
    serve()
    fill_season(rig.daemon.history, NOON, 3)
    rig.stop()
    page = serve()
    eventually(lambda: len(rig.rows("SELECT day FROM reports")) == 3)
    browser.open(page.url)
    browser.sees("Yesterday", "The leaf opened at")
    browser.open(f"{page.url}#history?day=2027-05-29")
    browser.sees("Report of 29 May", "There is too little data")
