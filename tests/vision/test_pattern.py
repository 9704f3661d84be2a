import numpy as np

from agent.vision.pattern import match_pattern


def pattern(seed):
    rng = np.random.default_rng(seed)
    grid = np.mgrid[100:1100:140, 100:800:140].reshape(2, -1)
    return (grid[0] + 1j * grid[1] + rng.uniform(-45, 45, 40) + 1j * rng.uniform(-45, 45, 40)).round()


def test_a_leaf_is_recognised_through_drift_turns_and_misses():
    rng, known = np.random.default_rng(0), pattern(1)
    for _ in range(15):
        moved = (
            (known - 600 - 450j) * np.exp(1j * rng.uniform(-0.1, 0.1)) + 600 + 450j + complex(*rng.uniform(-60, 60, 2))
        )
        move = match_pattern(known, moved[rng.permutation(40)[:32]] + rng.normal(0, 2, 32), 17)
        assert np.abs([1, 1j] @ move @ [known.real, known.imag, np.ones(40)] - moved).max() < 3


def test_another_leaf_or_too_little_of_one_is_not():
    assert match_pattern(pattern(1), pattern(2), 17) is None
    assert match_pattern(pattern(1), pattern(1)[:3], 17) is None
