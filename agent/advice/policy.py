"""What a trusted leaf would like, before any bound applies. The first rule that matches wins."""

from dataclasses import dataclass
from math import ceil

from agent.advice.air import Air
from agent.advice.camera import Opening
from agent.advice.limit import implied_limit
from agent.advice.reasons import Reason
from agent.advice.values import NEUTRAL, Climate, Offsets
from agent.config.growing import Growing

HIGH_SUN_UMOL = 600  # of guessed light: the sun is about 37° up
AIM = 0.92  # of the limit, which leaves room for its error and for the wait between changes
BEGIN, LET_GO = 0.95, 0.8  # of the VPD aimed at
SMALLEST_RISE, SMALLEST_FALL = 2, 3  # points of humidity that are worth a change
SHADE_FROM, SHADE_KEPT = 0.85, 0.5  # of the most humidity: shade then spares more water than it costs in growth
SHADE_UNTIL = 0.95  # of bright light


@dataclass(frozen=True)
class Situation:
    opening: Opening | None  # None on a new leaf, and after many refused frames
    limit_kpa: float | None
    climate: Climate
    air: Air
    light_umol: float  # measured, or else guessed
    lamps_may_run: bool
    responsive: bool


@dataclass(frozen=True)
class Proposal:
    reason: Reason
    offsets: Offsets = NEUTRAL


def propose(now: Situation, held: Proposal, settings: Growing) -> Proposal:
    """`held` is in force. The rules have hysteresis, since relief hides its own cause."""
    crop, limits, climate, opening = settings.crop, settings.advice, now.climate, now.opening
    vpd, temperature, closed = climate.felt_vpd_kpa, climate.felt_c, opening is not None and opening.closed
    shade = -limits.max_shade_pct if _bright(now, held.offsets, settings) else 0.0
    needed = _humidity_needed(now, held, settings)
    humidity = _worth_changing(min(needed, limits.max_humidity_pct), held.offsets.humidity_pct, limits.max_humidity_pct)

    if temperature is not None and temperature > crop.hot_c - (3 if held.reason is Reason.HOT else 0):
        return Proposal(Reason.HOT, Offsets(shade, -limits.max_cooling_c, humidity))
    if needed:
        # Cooling comes last, because a house that cools by venting lets its humidity out.
        cool = needed > limits.max_humidity_pct and (closed or held.offsets.temperature_c)
        shaded = needed > limits.max_humidity_pct * (SHADE_KEPT if held.offsets.light_pct < 0 else SHADE_FROM)
        offsets = Offsets(shade if shaded else 0.0, -limits.max_cooling_c if cool else 0.0, humidity)
        return Proposal(Reason.DRY_AIR, offsets)

    still_needed = held.reason in (Reason.DIM, Reason.CLOSED_BY_DAY) and not (opening is None or opening.recovered)
    if not (closed or still_needed):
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


def _humidity_needed(now: Situation, held: Proposal, settings: Growing) -> float:
    """The points that keep the air just inside the crop's limit, or 0 while it stays there by itself."""
    crop, opening, vpd = settings.crop, now.opening, now.air.vpd
    if now.climate.felt_vpd_kpa is None:
        return 0.0
    limits = [] if now.limit_kpa is None else [now.limit_kpa]
    # A leaf that closes in spite of what was learnt knows better.
    if opening and (opening.closed if limits else opening.closing) and vpd.quick > crop.calm_vpd_kpa:
        limits.append(implied_limit(opening.mean, vpd.slow))
    if not limits:
        return 0.0
    aim = max(AIM * min(limits), crop.calm_vpd_kpa)
    holding = held.offsets.humidity_pct or held.reason is Reason.DRY_AIR
    if vpd.ahead < aim * (LET_GO if holding else BEGIN):
        return 0.0
    needed = ceil(now.air.offset_for(aim, now.climate))
    return float(needed) if needed >= (1 if holding else SMALLEST_RISE) else 0.0


def _worth_changing(wanted: float, held: float, most: float) -> float:
    return held if 0 < wanted < most and held and -SMALLEST_FALL < wanted - held < SMALLEST_RISE else wanted


def _bright(now: Situation, held: Offsets, settings: Growing) -> bool:
    if now.climate.light_umol is None:
        # Unmeasured, only the sun's height speaks for shade, and lamps alone are never too bright.
        return now.light_umol > HIGH_SUN_UMOL
    return now.light_umol > settings.crop.bright_umol * (
        SHADE_UNTIL * (1 + held.light_pct / 100) if held.light_pct < 0 else 1
    )
