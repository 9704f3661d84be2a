"""The reference controller: what each recipe in firmware_config/controllers does, in Python."""

from dataclasses import replace

from agent.advice.values import NEUTRAL, Offsets, saturation_kpa
from agent.simulation.greenhouse import Setpoints
from agent.simulation.plant import Air


class Controller:
    def __init__(self, own: Setpoints) -> None:
        self.own = own
        self._offsets, self._floor_kpa, self._expires = NEUTRAL, 0.4, 0.0

    def receive(self, offsets: Offsets, min_vpd_kpa: float, valid_for_s: float, now: float) -> None:
        self._offsets, self._floor_kpa, self._expires = offsets, min_vpd_kpa, now + valid_for_s

    def setpoints(self, air: Air, now: float) -> Setpoints:
        """The grower's own, unless advice is fresh and the controller's own sensor shows room above the floor."""
        own, offsets = self.own, self._offsets
        if not offsets or now >= self._expires or air.vpd_kpa < self._floor_kpa:
            return own
        vent_above = own.vent_above_c + offsets.temperature_c
        wettest = 100 * (1 - self._floor_kpa / saturation_kpa(min(air.temperature_c, vent_above)))
        return replace(
            own,
            vent_above_c=vent_above,
            fog_below_pct=max(own.fog_below_pct, min(own.fog_below_pct + offsets.humidity_pct, wettest)),
            shade_pct=own.shade_pct + max(0.0, -offsets.light_pct),
        )
