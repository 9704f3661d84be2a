import pytest

from agent.evaluation.metrics import Evaluation
from agent.findings import State, Stoma
from agent.labelled import Label, LabelledFrame


def box(n, slip=0):
    return 100 * n + slip, 0, 100 * n + 40 + slip, 40


LABELS = (
    Label(box(0), True),
    Label(box(1), True),
    Label(box(2), False),
    Label(box(3), False),
    Label(box(9), doubtful=True),
)
FINDS = (
    Stoma(box(0), 0.9, State.LOPEN, 0.4),
    Stoma(box(7), 0.8, State.CLOSED, 0.0),  # false
    Stoma(box(9), 0.75, State.CLOSED, 0.0),  # counts neither way
    Stoma(box(1, slip=8), 0.7, State.CLOSED, 0.0),  # IoU 2/3, and misread
    Stoma(box(2), 0.6, State.CLOSED, 0.0),
    Stoma(box(3), 0.1, State.CLOSED, 0.0),  # too weak, but for the curves
)


def test_figures_match_a_count_by_pencil():
    figures = Evaluation([(LabelledFrame(None, LABELS), FINDS)], 0.5).figures()
    loose, tight = (26 + 75 * 0.8) / 101, (26 + 50 * 0.6) / 101
    expected = {"recall": 0.75, "precision": 0.75, "f1": 0.75, "count_error": 0, "state_accuracy": 0.75}
    expected |= {"map50": loose, "map50_95": 0.4 * loose + 0.6 * tight, "ratio_error": None}
    expected |= {"state_map50": (51 / 101 + 0.5) / 2}  # open: one of two; closed: both, after two false ones
    assert figures == pytest.approx(expected)


def test_a_partly_labelled_folder_gives_no_precision():
    evaluation = Evaluation([(LabelledFrame(None, LABELS, exhaustive=False), FINDS)], 0.5)
    assert [name for name, value in evaluation.figures().items() if value is not None] == ["recall", "state_accuracy"]
    expected = {("open", "open"): 1, ("open", "closed"): 1, ("closed", "closed"): 1, ("closed", "none"): 1}
    assert +evaluation.confusion() == expected
