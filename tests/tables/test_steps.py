import numpy as np
import pytest

from agent.tables.steps import Declined, find_steps, fit_step

TIMES = np.arange(120.0)


def rise(lag, tau, times=TIMES):
    return 1 - np.exp(-np.clip(times - lag, 0, None) / tau)


def noisy(values, seed=0, sigma=0.15):
    return values + np.random.default_rng(seed).normal(0, sigma, len(values))


@pytest.mark.parametrize(("lag", "tau", "amplitude"), [(10.4, 3, 8), (20, 30, -8), (0, 10, 5), (90, 5, 6)])
def test_a_step_is_recovered_and_its_errors_are_of_the_right_size(lag, tau, amplitude):
    curves = [noisy(9 + amplitude * rise(lag, tau), seed) for seed in range(30)]
    assert all(find_steps(curve, 1) == [slice(0, 120)] for curve in curves)
    steps = [fit_step(TIMES, curve, 1) for curve in curves]
    for name, truth in {"lag": lag, "time_constant": tau, "amplitude": amplitude}.items():
        misses = np.array([getattr(step, name) - truth for step in steps])
        error = np.mean([getattr(step, f"{name}_error") for step in steps])
        assert abs(misses.mean()) < error
        assert 0.4 < np.sqrt((misses**2).mean()) / error < 1.6


@pytest.mark.parametrize("sigma", [0, 0.15])
def test_each_opening_and_closing_has_a_fit_of_its_own(sigma):
    curve = noisy(8 * rise(10, 5) - 6 * rise(45, 3) + 5 * rise(80, 8), sigma=sigma)
    steps = [fit_step(TIMES[frames], curve[frames], 1) for frames in find_steps(curve, 1)]
    assert [step.lag for step in steps] == pytest.approx([10, 45, 80], abs=0.7)
    assert [step.time_constant for step in steps] == pytest.approx([5, 3, 8], rel=0.15)
    assert [step.amplitude for step in steps] == pytest.approx([8, -6, 5], rel=0.05)


def test_noise_or_one_stray_frame_is_no_step():
    assert not any(find_steps(noisy(np.full(500, 5.0), seed), 0.01) for seed in range(20))
    assert find_steps(noisy(5 + 4 * (TIMES == 60)), 1) == []


@pytest.mark.parametrize(
    ("curve", "why"),
    [
        (0 * TIMES, "no step"),
        (TIMES / 15, "levelled off"),
        (8.0 * (TIMES > 50), "too quick"),
        (4 * rise(10, 2) + 4 * rise(70, 2), "shape|levelled off"),
        (8 * rise(2, 1)[:7], "fewer than 8"),
    ],
)
def test_what_is_no_single_step_is_declined(curve, why):
    with pytest.raises(Declined, match=why):
        fit_step(TIMES[: len(curve)], noisy(curve), 1)
