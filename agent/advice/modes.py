"""Whether advice is sent always, never, or on the days that a trial picks."""

from dataclasses import dataclass

from agent.advice.reasons import Reason
from agent.advice.trial import Trial
from agent.advice.values import DAY
from agent.core.command import Mode

TRIAL_WAITS = 7 * DAY  # so that a slip of the finger does not cost weeks of evidence


@dataclass
class Modes:
    """The one home of the mode. An edit of the config counts as one more command, so the latest word always holds."""

    mode: Mode = "observe"
    configured: Mode | None = None
    trial: Trial | None = None
    left_trial: float = 0.0

    def switch(self, mode: Mode, seed: int, now: float) -> None:
        if mode == self.mode:
            return
        if self.trial and self.mode == "trial":
            self.trial.today, self.left_trial = None, now
        if mode == "trial" and (self.trial is None or now - self.left_trial > TRIAL_WAITS):
            self.trial = Trial(seed)
        self.mode = mode

    @property
    def running_trial(self) -> Trial | None:
        return self.trial if self.mode == "trial" else None

    @property
    def withheld(self) -> Reason | None:
        """Why offsets are only shown today, and not sent."""
        if trial := self.running_trial:
            return None if trial.advises_today else Reason.CONTROL_DAY
        return Reason.OBSERVING if self.mode == "observe" else None
