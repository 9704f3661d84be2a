# ruff: noqa: F821
# The "Run Python Code" of a Mycodo Conditional Controller with a period of 30 s. docs/controllers.md has the set-up.
from math import exp, floor

OWN_HUMIDITY_PCT, OWN_COOLING_C = 60, 26
HUMIDITY_PID, COOLING_PID = "humidity-pid-id", "cooling-pid-id"

# Each is None once it is older than its condition's Max Age.
humidity_offset = self.condition("humidity-offset-id")
cooling_offset = self.condition("temperature-offset-id")
min_vpd = self.condition("min-vpd-id")
temperature = self.condition("temperature-id")
humidity = self.condition("humidity-id")

humidity_setpoint, cooling_setpoint = OWN_HUMIDITY_PCT, OWN_COOLING_C
if None not in (humidity_offset, cooling_offset, min_vpd, temperature, humidity):
    # Written as ranges, so that nan fails them.
    sound = 0 <= humidity_offset <= 20 and -3 <= cooling_offset <= 0 and 1 <= temperature <= 55 and 3 <= humidity <= 100
    now_kpa, cooled_kpa = (
        0.61121 * exp(17.502 * celsius / (240.97 + celsius)) for celsius in (temperature, temperature + cooling_offset)
    )
    if sound and now_kpa * (1 - humidity / 100) >= min_vpd >= 0.2:
        wettest = floor(100 * (1 - min_vpd / cooled_kpa))
        humidity_setpoint = max(OWN_HUMIDITY_PCT, min(OWN_HUMIDITY_PCT + humidity_offset, wettest))
        cooling_setpoint = OWN_COOLING_C + cooling_offset

self.control.pid_set(HUMIDITY_PID, "setpoint", humidity_setpoint)
self.control.pid_set(COOLING_PID, "setpoint", cooling_setpoint)
