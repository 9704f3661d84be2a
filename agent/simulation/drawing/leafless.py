"""What a microscope sees when the leaf has gone: rulers, mesh, print, bubbles, paper and plain noise."""

import cv2
import numpy as np

from agent.simulation.drawing import debris, microscope
from agent.simulation.drawing.canvas import Canvas, Lighting, blur, log_uniform, noise


def leafless(seed: int, size: tuple[int, int]) -> np.ndarray:
    rng = np.random.default_rng(seed)
    shape = size[::-1]
    unit = log_uniform(rng, 15, 120)
    lighting = list(Lighting)[rng.integers(3)]
    marks = np.zeros(shape, np.uint8)
    pitch, stroke = int(unit * rng.uniform(0.3, 1.5)), int(rng.integers(1, 2 + int(unit) // 8))
    kind = rng.choice(["ruler", "mesh", "dots", "print", "print", "fibres", "plain", "plain"])
    for n, at in enumerate(range(0, max(size), pitch)):
        if kind == "ruler":
            radius = int(unit * (1 + (n % 5 == 0) + (n % 10 == 0)))
            cv2.line(marks, (at, size[1] // 2 - radius), (at, size[1] // 2 + radius), 255, stroke, cv2.LINE_AA)
        elif kind == "mesh":
            marks[at : at + stroke] = marks[:, at : at + stroke] = 255
        elif kind == "dots":
            for x in range(n % 2 * pitch // 2, size[0], pitch):
                cv2.circle(marks, (x, at), pitch // 3, 255, stroke, cv2.LINE_AA)
        elif kind == "print" and n % 2:
            text = "".join(rng.choice(list("0123456789 umODQeo()."), 60))
            cv2.putText(marks, text, (0, at), cv2.FONT_HERSHEY_SIMPLEX, pitch / 25, 255, stroke, cv2.LINE_AA)
        elif kind == "fibres":
            cv2.polylines(
                marks, [rng.integers(-200, max(size) + 200, (3, 2), np.int32)], False, 255, stroke, cv2.LINE_AA
            )
    tone = marks.astype(np.float32) / 255 * rng.uniform(-1.5, 1)
    tone += noise(rng, shape, log_uniform(rng, 1, 40), log_uniform(rng, 1, 3)) * log_uniform(rng, 0.003, 0.6)
    canvas = Canvas(tone, 1 + noise(rng, shape, 4 * unit) * 0.1, *np.zeros((2, *shape), np.float32))
    debris.scatter(rng, canvas, unit, lighting)
    if kind == "plain" and rng.random() < 0.6:
        debris.papillae(rng, canvas, unit * 0.45, lighting)
    picture = blur(microscope.light(rng, canvas, unit, lighting), log_uniform(rng, 0.4, 5))
    return microscope.record(rng, picture, rng.uniform(0.2, 0.8), log_uniform(rng, 0.5, 15), int(rng.integers(50, 96)))
