from selenium.webdriver import Keys

from agent.config import load_config
from tests.support import eventually
from tests.support.browser import PHONE
from tests.support.webhook import SECRET


def fill(browser, **fields):
    """It types over the old text, since `clear` leaves the field, and a redraw then refills it."""
    for name, text in fields.items():
        browser.type(f"form [name$='{name}']", Keys.CONTROL, "a", Keys.NULL, text)


def pick(browser, sensor, text):
    likeliest = f"[name='climate.{sensor}.topic'] :nth-child(2)"
    browser.until(lambda: browser.one(likeliest).text == text)
    browser.one(likeliest).click()


def test_a_phone_takes_a_fresh_installation_to_a_calibrated_reading_live_sensors_and_a_notification(
    installation, rig, mosquitto, listener, webhook, browser
):
    def sensor_speaks():
        listener.send("/tele/bay/SENSOR", {"AM2301": {"Temperature": 77, "Humidity": 61}, "TempUnit": "F"})
        return True

    assert installation.password in installation.told
    browser.open(installation.start().page.url)
    fill(browser, password=installation.password)
    browser.press("Log in")
    browser.press("Continue setting up")
    browser.sees("0 of 8 done", "No picture comes")

    browser.press("Camera")
    browser.press("Use as leaf-1")
    browser.sees("The microscope gives pictures", "Next: Scale")
    browser.press("Next: Scale")
    browser.press("Open Set-up")
    rig.breaks("micrometer")
    browser.press("Find the ticks")
    browser.one("#length").send_keys("10")
    browser.press("Save for leaf-1")
    browser.sees("measured here")
    rig.mends("micrometer")
    browser.press("Continue setting up")
    browser.press("Scale")
    browser.press("Measure now")

    browser.press("Next: Place")
    browser.choose("[name=timezone]", "Europe/Amsterdam")
    fill(browser, latitude="52.1", longitude="4.5")
    browser.press("Save")
    browser.sees("in Europe/Amsterdam. Today, light should begin at 05:")
    browser.press("Next: Crop")
    browser.choose("[name='crop.name']", "tomato")
    browser.press("Save")

    browser.press("Next: Broker")
    browser.press("Connect and save")
    browser.sees("cannot be used: Connection refused")
    fill(browser, port=str(mosquitto.port))
    browser.press("Connect and save")
    browser.press("Next: Sensors")
    browser.until(lambda: sensor_speaks() and "heard so far: 2" in browser.text)
    pick(browser, "temperature", "77 °F – tele/bay/SENSOR · AM2301.Temperature")
    pick(browser, "humidity", "61 % – tele/bay/SENSOR · AM2301.Humidity")
    browser.press("Save")
    browser.until(lambda: sensor_speaks() and "Now: 25.0 °C, 61% humidity." in browser.text)

    browser.press("Next: Alerts")
    browser.press("Other")
    fill(browser, url=webhook.url)
    browser.press("Send a message and add")
    browser.sees("A message was delivered to every address")
    browser.press("Send a test")
    eventually(lambda: any("Test alert" in message["message"] + message["title"] for message in webhook.messages), 60)
    browser.press("Close")
    browser.until(lambda: sensor_speaks() and "8 of 8 done" in browser.text)
    assert browser.fits_the_screen(PHONE[0]) and SECRET not in browser.driver.page_source

    reading = eventually(lambda: rig.rows("SELECT * FROM readings WHERE um_per_px AND status = 'ok'"))[-1]
    assert reading["um_per_px"] == 0.5 and reading["density_per_mm2"]
    assert load_config(installation.path).crop.bright_umol == 1100
    assert "# different for each device on the broker" in installation.path.read_text()
