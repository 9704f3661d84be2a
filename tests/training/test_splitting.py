from pathlib import Path

import pytest

from agent.teaching.labels import LabelledFrame
from agent.training.splitting import split

ROOT = Path("/data/leaf-1/test")  # what lies above the folder says nothing


def held(names, share=0.2):
    training, held_out = split([LabelledFrame(ROOT / name, ()) for name in names], ROOT, share)
    assert training and not set(training) & set(held_out)
    return [[str(frame.path.relative_to(ROOT)) for frame in side] for side in (training, held_out)]


def test_the_last_frames_of_each_folder_are_kept_aside():
    names = [f"{folder}/{n}.jpg" for folder in "ab" for n in range(1, 11)]
    assert held(sorted(names))[1] == ["a/10.jpg", "a/9.jpg", "b/10.jpg", "b/9.jpg"]


@pytest.mark.parametrize("pattern", ["Leaf_{leaf}_tip{n}.jpg", "leaf{leaf}/{n}.jpg"])
def test_a_leaf_is_never_on_both_sides(pattern):
    names = [pattern.format(leaf=leaf, n=n) for leaf in (1, 2, 3) for n in range(4)]
    assert held(names)[1] == names[-4:]


def test_a_single_leaf_is_split_by_frame():
    assert held([f"leaf-1_{n}.jpg" for n in range(5)])[1] == ["leaf-1_4.jpg"]


@pytest.mark.parametrize("ends", [["_jpg.rf.0a1b", "_jpg.rf.ff00", "_jpg.rf.9c"], ["", "_flip", "_rot90_aug2"]])
def test_copies_stay_with_their_frame(ends):
    names = [f"IMG_{n}{end}.jpg" for n in range(3) for end in ends]
    assert held(names)[1] == names[-3:]


def test_an_exports_own_split_is_kept_less_the_copies_that_leaked():
    names = ["train/a_jpg.rf.1.jpg", "train/b_jpg.rf.2.jpg", "train/1.jpg", "valid/b_jpg.rf.3.jpg", "test/1.jpg"]
    assert held(names) == [["train/a_jpg.rf.1.jpg", "train/1.jpg"], ["valid/b_jpg.rf.3.jpg", "test/1.jpg"]]
    assert held(["train/a_flip.jpg", "train/b.jpg", "val/a.jpg"]) == [["train/b.jpg"], ["val/a.jpg"]]


@pytest.mark.parametrize(("names", "share"), [(["only.jpg"], 0.9), (["train/1.jpg", "valid/2.jpg"], 0)])
def test_nothing_is_kept_aside_from_one_frame_or_when_told(names, share):
    assert held(names, share) == [names, []]
