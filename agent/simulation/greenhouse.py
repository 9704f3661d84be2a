"""One heat and one vapour balance per m² of floor, with vents, a heater, a fogger and a screen."""

from dataclasses import dataclass
from math import exp

from agent.advice.values import MINUTE, saturation_kpa
from agent.simulation.plant import Air
from agent.simulation.weather import Outdoors

HEIGHT_M, LEAF_AREA = 3.8, 2.5
GLASS = 0.7  # the share of the sunlight that gets in
HEAT_CAPACITY = 30_000  # J/K: air, crop and frame
COVER_LOSS = 7  # W/K
GRAMS_PER_KPA, LATENT_J_PER_G, AIR_J_PER_M3_K = 7.3, 2450, 1200
MOST_VENTING, LEAK = 0.04, 0.002  # m³/s
MOST_FOG = 0.15  # g/s, or 0.54 litres an hour
BOUNDARY_CONDUCTANCE = 0.15  # mol/m²/s


@dataclass(frozen=True)
class Setpoints:
    heat_below_c: float = 18.0
    vent_above_c: float = 26.0
    fog_below_pct: float = 50.0
    shade_pct: float = 0.0


class Greenhouse:
    def __init__(self) -> None:
        self.air = Air(19, 75, 0)
        self.fog_litres = 0.0
        self._vents = self._fog = 0.0

    def step(
        self, outdoors: Outdoors, setpoints: Setpoints, conductance: float, seconds: float, lamps_umol: float = 0
    ) -> Air:
        air = self.air
        light = GLASS * outdoors.light_umol * (1 - setpoints.shade_pct / 100) + lamps_umol
        temperature, vapour = air.temperature_c, saturation_kpa(air.temperature_c) * air.humidity_pct / 100
        leaves = LEAF_AREA * 18 / 101 / (1 / max(conductance, 1e-4) + 1 / BOUNDARY_CONDUCTANCE)  # g/s per kPa
        parts = max(1, round(seconds / (2.5 * MINUTE)))
        dt = seconds / parts
        follow = 1 - exp(-dt / (6 * MINUTE))  # equipment takes its time
        for _ in range(parts):
            saturated = saturation_kpa(temperature)
            too_warm, too_damp = (temperature - setpoints.vent_above_c) / 4, (vapour / saturated - 0.85) * 2
            self._vents += follow * (min(1.0, max(0.0, too_warm, too_damp)) - self._vents)
            exchange = LEAK + MOST_VENTING * self._vents
            removal = exchange * GRAMS_PER_KPA
            wanted = saturated * setpoints.fog_below_pct / 100
            needed = removal * (wanted - outdoors.vapour_kpa) - leaves * (saturated - wanted)
            self._fog += follow * (min(MOST_FOG, max(0.0, needed)) - self._fog)

            store = HEIGHT_M * GRAMS_PER_KPA / dt
            gained = leaves * saturated + self._fog + removal * outdoors.vapour_kpa
            vapour = (store * vapour + gained) / (store + leaves + removal)
            evaporation = LATENT_J_PER_G * (leaves * (saturated - vapour) + self._fog)
            loss, inertia = COVER_LOSS + AIR_J_PER_M3_K * exchange, HEAT_CAPACITY / dt
            heat = inertia * temperature + 0.65 * light / 2.1 - evaporation + loss * outdoors.temperature_c
            temperature = max(setpoints.heat_below_c, heat / (inertia + loss))
            vapour = min(vapour, 0.98 * saturation_kpa(temperature))
            self.fog_litres += self._fog * dt / 1000
        self.air = Air(temperature, 100 * vapour / saturation_kpa(temperature), light)
        return self.air
