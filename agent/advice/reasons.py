"""Why the advice is what it is."""

from agent.core.analysis import Word


class Reason(Word):
    COMFORTABLE = "comfortable"
    DRY_AIR = "dry_air"
    HOT = "hot"
    CLOSED_BY_DAY = "closed_by_day"
    DIM = "dim"
    EASING = "easing"
    NIGHT = "night"
    DAWN = "dawn"
    CAM_CROP = "cam_crop"
    HIGH_CO2 = "high_co2"
    CLOSED_UNEXPLAINED = "closed_unexplained"
    UNTRUSTED = "untrusted"
    LEARNING = "learning"
    NO_READING = "no_reading"
    NO_CLIMATE = "no_climate"
    NO_DAYLIGHT = "no_daylight"
    UNRESPONSIVE = "unresponsive"
    DUPLICATE_DEVICE = "duplicate_device"
    HELD_BACK = "held_back"
    DAILY_CAP = "daily_cap"
    DID_NOT_HELP = "did_not_help"
    NOT_APPLIED = "not_applied"
    PAUSED = "paused"
    OBSERVING = "observing"
    SHUTDOWN = "shutdown"
    STORAGE_FAULT = "storage_fault"
    CONTROL_DAY = "control_day"
    TEST = "test"
    CLOCK_UNTRUSTED = "clock_untrusted"
    UNOPENED = "unopened"


EXPLANATIONS = {
    Reason.COMFORTABLE: "The leaf needs no help.",
    Reason.DRY_AIR: "The air is too dry for this crop to stay open.",
    Reason.HOT: "It is too hot for this crop.",
    Reason.CLOSED_BY_DAY: "Stomata are closed by day. Humidity and temperature sensors would show why.",
    Reason.DIM: "Stomata are closed for lack of light.",
    Reason.EASING: "The need has passed, and the offsets are stepping down.",
    Reason.NIGHT: "It is night.",
    Reason.DAWN: "Stomata are still opening in the first hour of light.",
    Reason.CAM_CROP: "A CAM crop opens at night, and gets no advice.",
    Reason.HIGH_CO2: "CO2 can explain the closure, and that is not stress.",
    Reason.CLOSED_UNEXPLAINED: "Stomata are closed, and the air is not the cause. Check the roots and the leaf mount.",
    Reason.UNTRUSTED: "No camera has shown that it follows the plant.",
    Reason.LEARNING: "Learning this leaf's baseline, which takes an hour or two of calm daylight.",
    Reason.NO_READING: "There is no fresh, clear reading. Check the focus, the leaf and the camera.",
    Reason.NO_CLIMATE: "A sensor gives no usable value. Check it and its topic.",
    Reason.NO_DAYLIGHT: "Day cannot be told from night. Set the location or photoperiod in [house], or add a sensor.",
    Reason.UNRESPONSIVE: "The leaf has stopped responding. Move the microscope to another.",
    Reason.DUPLICATE_DEVICE: "Another device uses this device_id. Give each its own.",
    Reason.HELD_BACK: "Relief is due, but the VPD floor, the coming dusk or the wait between changes holds it back.",
    Reason.DAILY_CAP: "The day's allowance of advice is spent.",
    Reason.DID_NOT_HELP: "The climate moved, but stomata stayed closed. Check irrigation.",
    Reason.NOT_APPLIED: "Advice was not applied: the climate never moved. Check the controller and its equipment.",
    Reason.PAUSED: "Paused. Send the resume command to go on.",
    Reason.OBSERVING: "Observe mode: no offsets are sent.",
    Reason.STORAGE_FAULT: "Advice cannot be stored, so none is given. Check the disk.",
    Reason.SHUTDOWN: "The agent has stopped.",
    Reason.CONTROL_DAY: "The trial sends no offsets today.",
    Reason.TEST: "A test of the wiring, which lasts five minutes.",
    Reason.CLOCK_UNTRUSTED: "The date cannot be believed. Set the clock, or connect the device to a time server.",
    Reason.UNOPENED: "The leaf has not opened today, so it may be night. Check the clock, and then the roots.",
}
