import numpy as np
import pytest

from agent.simulation.leaf import Leaf, Specimen
from agent.vision.cross_sections import ACROSS, MOST_CORRECTION, straightened
from agent.vision.time_lapse import analyse_time_lapse
from tests.support.leaves import shipped
from tests.support.living import disturbed

LENGTH, STOMA_PX = 36, 60  # a step of a section is then one pixel
TRUE = np.array([0, 0, 0.5, 1, 2, 3, 4, 6, 8, 8])
READ = np.array([0, 0, 1.5, 2.2, 3, 3.6, 4.3, 6, 8, 8])


def sections(widths, pore=0.3):
    """Through a blur that is wider than the narrow pores."""
    half = widths[:, None] / 2
    return 1 + (pore - 1) * (np.tanh(ACROSS + half) - np.tanh(ACROSS - half)) / 2


@pytest.mark.parametrize("pore", [0.3, 1.6], ids=["dark", "lit from behind"])
def test_narrow_pores_that_were_read_too_wide_are_put_right(pore):
    assert straightened(READ, sections(TRUE, pore), LENGTH, STOMA_PX) == pytest.approx(TRUE, abs=0.2)


def test_light_that_does_not_follow_the_pore_changes_nothing():
    glare = sections(np.random.default_rng(0).permutation(TRUE))
    still = 8 + 0.05 * TRUE
    assert straightened(READ, glare, LENGTH, STOMA_PX) is None
    assert straightened(still, sections(TRUE), LENGTH, STOMA_PX) is None


def test_one_odd_frame_moves_a_width_only_a_little():
    odd = sections(np.where(TRUE == 2, 7, TRUE))
    assert np.abs(straightened(READ, odd, LENGTH, STOMA_PX) - READ).max() == pytest.approx(MOST_CORRECTION * LENGTH)


@pytest.mark.parametrize("species", [1, 4])
def test_a_time_lapse_is_linear_down_to_the_finest_slit(species):
    leaf, rng = Leaf(species, (640, 480), Specimen(species, stoma_px=50)), np.random.default_rng(0)
    shares = [0, 0, 0.05, 0.1, 0.15, 0.3, 0.6, 1, 1]
    frames = [disturbed(leaf.draw([0.28 * share] * len(leaf.sites))[0], rng) for share in shares]
    analyses = analyse_time_lapse(shipped(), [frame.copy for frame in frames])
    assert [each.following.relative_opening for each in analyses] == pytest.approx(shares, abs=0.04)
    narrow, wide = ({s.track: s.pore.length_px for s in analyses[n].stomata if s.pore} for n in (2, -1))
    assert sum(narrow.get(track) == length for track, length in wide.items()) > 0.8 * len(wide)
