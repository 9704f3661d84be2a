"""What a trusted leaf would like, before any bound applies. The first rule that matches wins."""

from dataclasses import dataclass

from agent.advice.camera import Opening
from agent.advice.reasons import Reason
from agent.advice.values import NEUTRAL, Climate, Offsets
from agent.config.growing import Growing

HIGH_SUN_UMOL = 600  # of guessed light: the sun is about 37° up


@dataclass(frozen=True)
class Situation:
    opening: Opening
    climate: Climate
    light_umol: float  # measured, or else guessed
    lamps_may_run: bool
    responsive: bool


@dataclass(frozen=True)
class Proposal:
    reason: Reason
    offsets: Offsets = NEUTRAL


def propose(now: Situation, held: Proposal, settings: Growing) -> Proposal:
    """`held` is in force. Each rule lets go later than it takes hold, since relief hides its own cause."""
    crop, limits, climate, opening = settings.crop, settings.advice, now.climate, now.opening
    vpd, temperature = climate.felt_vpd_kpa, climate.felt_c
    shade = -limits.max_shade_pct if _bright(now, held.offsets, settings) else 0.0

    hot = temperature is not None and temperature > crop.hot_c - (3 if held.reason is Reason.HOT else 0)
    dry = False
    if vpd is not None:
        room = crop.dry_vpd_kpa - crop.min_vpd_kpa
        if held.offsets.humidity_pct or held.reason is Reason.DRY_AIR:
            dry = vpd > crop.dry_vpd_kpa - room * (0.35 if opening.recovered else 0.5)
        else:
            dry = opening.closing and vpd > crop.dry_vpd_kpa - (0.15 * room if opening.closed else 0)
    if hot:
        return Proposal(Reason.HOT, Offsets(shade, -limits.max_cooling_c, limits.max_humidity_pct if dry else 0.0))
    if dry:
        # Humidity costs no photosynthesis, so it goes first; the rest joins when that is not enough.
        if held.offsets.temperature_c or held.offsets.light_pct or opening.closed:
            return Proposal(Reason.DRY_AIR, Offsets(shade, -limits.max_cooling_c, limits.max_humidity_pct))
        return Proposal(Reason.DRY_AIR, Offsets(humidity_pct=limits.max_humidity_pct))

    still_needed = held.reason in (Reason.DIM, Reason.CLOSED_BY_DAY) and not opening.recovered
    if not (opening.closed or still_needed):
        return Proposal(Reason.COMFORTABLE)
    if not now.responsive:
        return Proposal(Reason.UNRESPONSIVE)
    if settings.house.co2_enriched if climate.co2_ppm is None else climate.co2_ppm > crop.high_co2_ppm:
        return Proposal(Reason.HIGH_CO2)
    if now.light_umol < crop.dim_umol * (1.3 if held.reason is Reason.DIM else 1):
        comfortable = vpd is not None and crop.min_vpd_kpa <= vpd <= crop.dry_vpd_kpa
        may_add = comfortable and climate.light_umol is not None and now.lamps_may_run
        return Proposal(Reason.DIM, Offsets(light_pct=limits.max_lamp_pct) if may_add else NEUTRAL)
    if vpd is None:
        return Proposal(Reason.CLOSED_BY_DAY, Offsets(light_pct=shade))
    return Proposal(Reason.CLOSED_UNEXPLAINED)


def _bright(now: Situation, held: Offsets, settings: Growing) -> bool:
    if now.climate.light_umol is None:
        # Unmeasured, only the sun's height speaks for shade, and lamps alone are never too bright.
        return now.light_umol > HIGH_SUN_UMOL
    return now.light_umol > settings.crop.bright_umol * (0.8 + held.light_pct / 100 if held.light_pct < 0 else 1)
