"""The conditions that raise and clear each alert."""

from dataclasses import dataclass
from statistics import fmean

from agent.advice.alerts import AlertLatches, Kind
from agent.advice.camera import CameraRecord, Opening
from agent.advice.reasons import Reason
from agent.advice.values import DAY, HOUR, Climate

TIME_TO_EARN_TRUST = 5 * DAY


def watch_camera(
    alerts: AlertLatches,
    name: str,
    camera: CameraRecord,
    interval: float,
    light_is_measured: bool,
    wall: float,
    now: float,
) -> None:
    blind = camera.blind_daytime >= max(2 * HOUR, 2.5 * interval)
    alerts.update(Kind.NO_READING, name, wall, blind, camera.usable_in_a_row >= 3)

    trust, trusted = camera.trust, camera.trust.holds(now)
    why = f"Cause: {trust.lacks}."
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
    declined = trusted and bool(calm) and fmean(calm) < share and max(calm[-2:]) < share + 0.05
    alerts.update(Kind.DECLINE, name, wall, declined, fresh_leaf or min(calm[-2:], default=0) > 0.88, calm_days=calm)


@dataclass
class ClosureWatch:
    """Daytime closure that points to the roots. Only opening without help, in full light, clears it."""

    closed_for: float = 0.0
    unexplained_for: float = 0.0
    relapsed_for: float = 0.0
    open_unaided_for: float = 0.0
    reopened_at_kpa: float | None = None  # the air in which relief reopened the leaf today
    was_closed: bool = False

    def end_day(self) -> None:
        self.closed_for = self.unexplained_for = 0.0
        self.reopened_at_kpa, self.was_closed = None, False

    def update(
        self,
        alerts: AlertLatches,
        opening: Opening,
        climate: Climate,
        cause: Reason,
        *,
        aided: bool,
        outlasted: bool,
        full_light: bool,
        dry_vpd_kpa: float,
        elapsed: float,
        wall: float,
    ) -> None:
        vpd = climate.felt_vpd_kpa
        stressed = opening.closed and full_light and cause not in (Reason.DIM, Reason.HIGH_CO2, Reason.UNRESPONSIVE)
        if stressed:
            self.closed_for += elapsed
            self.unexplained_for += elapsed if cause is Reason.CLOSED_UNEXPLAINED else 0
            self.open_unaided_for, self.was_closed = 0.0, True
        elif opening.recovered:
            self.closed_for = self.unexplained_for = 0.0
            self.open_unaided_for += elapsed if full_light and not aided else 0
            if aided and self.was_closed:
                self.reopened_at_kpa, self.was_closed = vpd, False

        relapse = stressed and vpd is not None and vpd <= (self.reopened_at_kpa or 0)
        self.relapsed_for = self.relapsed_for + elapsed if relapse else 0.0
        # Where relief leaves the air dry, a watered plant closes too, though never this far.
        shut = vpd is not None and opening.mean < (0.5 if vpd <= dry_vpd_kpa else 0.15)
        cases = {
            "It outlasted relief.": outlasted and shut,
            "It came back after relief.": self.relapsed_for >= HOUR and shut,
            "The air is comfortable.": self.unexplained_for >= HOUR and stressed,
        }
        detail = next((text for text, found in cases.items() if found), "")
        evidence = {"opening": round(opening.mean, 2), "vpd_kpa": vpd and round(vpd, 2)}
        well = self.open_unaided_for >= 6 * HOUR  # more than a morning, when even a thirsty plant opens
        alerts.update(Kind.CHECK_IRRIGATION, None, wall, bool(detail), well, detail, **evidence)
        blind = vpd is None and stressed and self.closed_for >= HOUR
        alerts.update(Kind.DAYTIME_CLOSURE, None, wall, blind, well, "", **evidence)
