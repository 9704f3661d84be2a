"""An advisor in a house at 41° N, driven ten minutes at a time."""

import json
from datetime import timezone

from pydantic import TypeAdapter

from agent.advice.advisor import Advisor
from agent.advice.memory import Memory
from agent.advice.values import DAY, HOUR, Climate, Moment, Sample
from agent.simulation.season import settings_for
from agent.simulation.weather import START

CALM = Climate(23, 70, 800)
DRY = Climate(29, 45, 800)
RELIEVED = Climate(28, 58, 800)
DARK = Climate(18, 75, 0)
MEMORY = TypeAdapter(Memory)


class Bay:
    source, dated = "/dev/video0", True
    widest_px = None  # with one, `opened` is the relative opening in per cent

    def __init__(self, fitted="all", cameras=("leaf",), trusted=True, hour=6, **tables):
        self.settings = settings_for(fitted).model_copy(update=tables)
        self.cameras, self.wall, self.steady, self.alerts = list(cameras), START + hour * HOUR, 0.0, []
        self.advisor = Advisor(self.settings, dict.fromkeys(self.cameras, self.source), 600, timezone.utc)
        for camera in self.cameras if trusted else []:
            self.advisor.check_labels(camera, "model", True, self.now)

    @property
    def now(self):
        return Moment(self.wall, self.steady, self.dated)

    def restart(self):
        saved = MEMORY.validate_python(json.loads(json.dumps(MEMORY.dump_python(self.advisor.memory, mode="json"))))
        raised = {(alert.kind, alert.camera): alert.raised for alert in self.alerts}
        standing = [alert for alert, stands in raised.items() if stands]
        self.advisor = Advisor(
            self.settings, dict.fromkeys(self.cameras, self.source), 600, timezone.utc, saved, standing=standing
        )

    def run(self, hours, climate, opened=85, **sample):
        """`opened` of 100 stomata, for all cameras or by camera; None takes no picture. Returns each decision."""
        decisions = []
        for _ in range(round(hours * 12)):
            self.wall += 300
            self.steady += 300
            for camera in self.cameras if self.steady % 600 == 0 else []:
                if (count := opened[camera] if isinstance(opened, dict) else opened) is not None:
                    fields = {"model": "model"} | sample
                    if self.widest_px:  # the ratio then says nothing
                        fields = {"width_px": self.widest_px * count / 100, "relative_opening": count / 100} | fields
                        count = 95
                    self.advisor.observe(Sample(camera, count, 100 - count, **fields), climate, self.now)
            self.decision, alerts = self.advisor.decide(climate, self.now)
            decisions.append(self.decision)
            self.alerts += alerts
        return decisions

    def settled(self, climate=CALM):
        """A calm morning, in which the baseline is learned."""
        self.run(3, climate)
        return self

    def sleep(self, **sample):
        """Until six the next morning."""
        self.run((6 * HOUR - self.wall) % DAY / HOUR, DARK, 10, **sample)

    def news(self):
        return [(alert.kind.value, alert.raised) for alert in self.alerts if alert.severity != "info"]
