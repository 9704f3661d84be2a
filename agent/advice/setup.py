"""Set-ups that can never earn trust from light and dark, or never be advised."""

from agent.advice.trust import LONGEST_INTERVAL
from agent.config.growing import Growing, hours_of


def setup_problems(settings: Growing, longest_gap_s: float) -> list[str]:
    """Each is a sentence with its remedy. `longest_gap_s` is the longest wait between scheduled captures."""
    house, sensors = settings.house, settings.climate
    problems = []
    if not sensors.light:
        if house.lighting != "lamps" and house.latitude is None:
            problems.append("Day cannot be told from night: set latitude and longitude in [house], or [climate.light].")
        if house.lighting != "sun" and not (house.photoperiod or sensors.lamps):
            problems.append("The lamps' hours are unknown: set photoperiod in [house], or [climate.lamps].")
    if house.photoperiod:
        start, end = (moment.hour + moment.minute / 60 for moment in hours_of(house.photoperiod))
        if (start - end) % 24 < 3:
            problems.append("The night is under three hours, too short to compare with: check against your labels.")
    if longest_gap_s > LONGEST_INTERVAL:
        problems.append(
            f"Captures are up to {longest_gap_s / 60:.0f} minutes apart: capture at least every "
            f"{LONGEST_INTERVAL / 60:.0f}, day and night, or check against your labels."
        )
    return problems
