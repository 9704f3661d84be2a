"""The conditions that raise and clear each alert."""

from dataclasses import dataclass
from statistics import fmean

from agent.advice.alerts import AlertLatches, Kind
from agent.advice.camera import CameraRecord, Opening
from agent.advice.reasons import Reason
from agent.advice.values import DAY, HOUR, Climate

TIME_TO_EARN_TRUST = 5 * DAY
SUDDEN_LOSS, SLOW_LOSS = 0.71, 0.83  # of the usual VPD limit
PATCHY_CAMERA_GETS = 6 * HOUR  # to find its leaf again


def blind_after(interval: float) -> float:
    return max(2 * HOUR, 2.5 * interval)


def firm(share: float, camera: CameraRecord, light_is_measured: bool) -> float:
    """What can be relied on of a fall in the limit. Unmeasured clouds mimic one, and so does a noisy open ratio."""
    return share ** ((1 if light_is_measured else 0.65) * (1 if camera.measures_pores else 0.8))


def watch_camera(
    alerts: AlertLatches,
    name: str,
    camera: CameraRecord,
    interval: float,
    light_is_measured: bool,
    wall: float,
    now: float,
) -> None:
    blind = camera.blind_daytime >= max(blind_after(interval), PATCHY_CAMERA_GETS if camera.patchy else 0)
    alerts.update(Kind.NO_READING, name, wall, blind, camera.usable_in_a_row >= 3)

    trust, trusted = camera.trust, camera.trust.holds(now)
    why = "" if trusted else f"Cause: {trust.lacks}."
    alerts.update(Kind.TRUST_LOST, name, wall, trust.ever and not trusted, trusted, why, **vars(trust.verdict))
    explained = (Kind.CANNOT_EARN_TRUST, None) in alerts.standing
    overdue = not trust.ever and camera.watched > TIME_TO_EARN_TRUST and not explained
    alerts.update(Kind.CANNOT_EARN_TRUST, name, wall, overdue, trusted, why, **vars(trust.verdict))

    # What an unproven camera says about the leaf is no ground for an alert. A new leaf starts with none.
    swings, fresh_leaf = camera.baseline.recent_swings(2), not camera.baseline.days
    responds = fresh_leaf or (bool(swings) and abs(swings[-1]) > 0.2)
    alerts.update(Kind.LEAF_UNRESPONSIVE, name, wall, trusted and camera.unresponsive, responds, swings=swings)
    days, share = (3, 0.8) if light_is_measured else (4, 0.68)  # unmeasured, dull days look like decline
    calm = camera.baseline.recent_calm(days)
    sagged = bool(calm) and fmean(calm) < share and max(calm[-2:]) < share + 0.05
    left = firm(camera.limit.left, camera, light_is_measured)  # unlike the calm readings, it outlives the leaf
    well = left > 0.92 and (fresh_leaf or min(calm[-2:], default=1) > 0.88)
    declined = trusted and (sagged or left < SLOW_LOSS)
    alerts.update(Kind.DECLINE, name, wall, declined, well, calm_days=calm, share_of_usual_limit=round(left, 2))


@dataclass
class ClosureWatch:
    """Daytime closure that points to the roots. It clears when the leaf opens with no more help than before."""

    closed_for: float = 0.0
    unexplained_for: float = 0.0
    well_for: float = 0.0

    def end_day(self) -> None:
        self.closed_for = self.unexplained_for = 0.0

    def update(
        self,
        alerts: AlertLatches,
        opening: Opening,
        climate: Climate,
        cause: Reason,
        *,
        tolerance: float,
        aided: bool,
        outlasted: bool,
        full_light: bool,
        dry_vpd_kpa: float,
        elapsed: float,
        wall: float,
    ) -> None:
        """`tolerance` is the last hour's VPD limit, as a share of the usual one."""
        vpd = climate.felt_vpd_kpa
        excused = not full_light or cause in (Reason.DIM, Reason.HIGH_CO2, Reason.UNRESPONSIVE)
        stressed = opening.closed and not excused
        if stressed:
            self.closed_for += elapsed
            self.unexplained_for += elapsed if cause is Reason.CLOSED_UNEXPLAINED else 0
            self.well_for = 0.0
        elif opening.recovered:
            self.closed_for = self.unexplained_for = 0.0
            self.well_for += elapsed if full_light and (not aided or tolerance > 0.9) else 0

        # Where relief leaves the air dry, a watered plant closes too, though never this far.
        shut = vpd is not None and opening.mean < (0.4 if vpd <= dry_vpd_kpa else 0.1)
        cases = {
            "It outlasted relief.": outlasted and shut,
            "They stayed open in such air before.": tolerance < SUDDEN_LOSS and not excused and opening.closing,
            "The air is comfortable.": self.unexplained_for >= HOUR and stressed,
        }
        detail = next((text for text, found in cases.items() if found), "")
        evidence = {"opening": round(opening.mean, 2), "vpd_kpa": vpd and round(vpd, 2)}
        self.well_for = 0.0 if detail else self.well_for
        well = self.well_for >= 6 * HOUR  # more than a morning, when even a thirsty plant opens
        alerts.update(Kind.CHECK_IRRIGATION, None, wall, bool(detail), well, detail, **evidence)
        blind = vpd is None and stressed and self.closed_for >= HOUR
        alerts.update(Kind.DAYTIME_CLOSURE, None, wall, blind, well, "", **evidence)
