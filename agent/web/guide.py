"""The steps of setting up. Each is ticked off by what the device has really seen, never by a form being filled in."""

from datetime import timedelta

from agent.advice.daylight import DAY_ABOVE_UMOL, Almanac
from agent.advice.values import Moment
from agent.storage.queries import midnight
from agent.storage.readonly import Record
from agent.web.backend import backend
from agent.web.present import present

Step = tuple[bool, str]  # whether it is done, and what was seen or is still to do

_NO_PICTURE = "camera_fault", "frozen"
_SHOWN = {
    "temperature_c": "{:.1f} °C",
    "humidity_pct": "{:.0f}% humidity",
    "light_umol": "{:.0f} µmol/m²/s",
    "co2_ppm": "{:.0f} ppm CO2",
    "leaf_temperature_c": "leaf at {:.1f} °C",
}


def steps(camera_id: str) -> list[Record]:
    state = present()
    camera = next(camera for camera in state["cameras"] if camera["id"] == camera_id)
    found = {
        "camera": _camera(camera["reading"]),
        "focus": _focus(camera["reading"]),
        "scale": _scale(camera),
        "place": _place(),
        "crop": _crop(),
        "broker": _broker(state["health"]["mqtt_problem"]),
        "sensors": _sensors(state["health"]["climate_missing"]),
        "alerts": _alerts(backend.on_loop(backend.post.report)),
    }
    return [{"name": name, "done": done, "text": text} for name, (done, text) in found.items()]


def _camera(reading: Record | None) -> Step:
    if reading is None:
        return False, "The first picture has not come yet."
    if reading["status"] in _NO_PICTURE:
        return False, "No picture comes. Plug the microscope in, and choose it here."
    return True, "The microscope gives pictures."


def _focus(reading: Record | None) -> Step:
    if reading and reading["status"] == "ok":
        return True, f"The last picture showed {reading['open'] + reading['closed']} readable stomata."
    return False, "Focus on the underside of a leaf, and then measure."


def _scale(camera: Record) -> Step:
    reading, scale = camera["reading"], camera["um_per_px"]
    if not scale:
        return False, "Measure a micrometer or a ruler, to get sizes in µm."
    if reading and reading["status"] == "ok" and reading["um_per_px"] == scale:
        return True, f"The last reading was measured at {scale:g} µm per pixel."
    return False, "The scale is set. Put the leaf back, and then measure."


def _place() -> Step:
    config, zone = backend.config, backend.config.zone
    now = backend.clock.now().astimezone(zone)
    almanac, clock = Almanac(config.house, zone), f"It is {now:%H:%M} in {zone}."
    moments = [midnight(now.date(), zone) + timedelta(minutes=minute) for minute in range(0, 1440, 10)]
    light = [almanac.light(at := Moment(each.timestamp(), 0), almanac.lamp_hours(at)) for each in moments]
    if all(value is None for value in light):
        if config.climate.light or config.climate.lamps:
            return True, f"{clock} A sensor tells day from night."
        return False, "Say where the house is, or when its lamps are on, so that day can be told from night."
    lit = [(value or 0) > DAY_ABOVE_UMOL for value in light]
    turns = [
        f"{'begin' if lit[n] else 'end'} at {moments[n].astimezone(zone):%H:%M}"
        for n in range(len(lit))
        if lit[n] != lit[n - 1]
    ]
    return True, f"{clock} Today, light should {' and '.join(turns) or ('last all day' if lit[0] else 'not come')}."


def _crop() -> Step:
    crop = backend.config.crop
    if not crop.model_fields_set:
        return False, "Choose the crop, so that advice starts from its limits."
    if crop.cam:
        return True, f"Set for {crop.name}, which is measured but gets no advice."
    return True, f"Set for {crop.name}, comfortable from {crop.min_vpd_kpa:g} to about {crop.dry_vpd_kpa:g} kPa of VPD."


def _broker(problem: str | None) -> Step:
    if backend.connected() and not problem:
        return True, f"Connected to {backend.config.mqtt.host}."
    now = f" Now: {problem.rpartition('] ')[2]}." if problem else ""  # without "[Errno 111]"
    return False, f"Sensors and a controller need an MQTT broker.{now}"


def _sensors(missing: dict[str, str]) -> Step:
    if not backend.config.climate.inputs:
        return False, "Choose temperature and humidity, so that advice can humidify and cool."
    climate = backend.on_loop(backend.climate)
    values = [shown.format(value) for name, shown in _SHOWN.items() if (value := getattr(climate, name)) is not None]
    if climate.lamps_on is not None:
        values.append(f"lamps {'on' if climate.lamps_on else 'off'}")
    problems = [f"{name.replace('_', ' ').capitalize()}: {why}." for name, why in missing.items()]
    return not missing, " ".join([f"Now: {', '.join(values)}."] * bool(values) + problems)


def _alerts(channels: list[Record]) -> Step:
    if not channels:
        return False, "Add an address, so that alerts reach your phone."
    if problems := [f"{channel['name']} {channel['problem']}." for channel in channels if channel["problem"]]:
        return False, " ".join(problems)
    if all(channel["delivered"] for channel in channels):
        return True, "A message was delivered to every address."
    return False, "Send a test, to see that it arrives."
