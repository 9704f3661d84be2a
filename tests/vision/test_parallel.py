import threading

import cv2
import pytest

from agent.vision.parallel import ThreadPool


@pytest.fixture(autouse=True)
def two_cores():
    before = cv2.getNumThreads()
    cv2.setNumThreads(2)
    yield
    cv2.setNumThreads(before)


def test_jobs_overlap_and_results_keep_their_order():
    second_done = threading.Event()

    def job(number):
        assert number or second_done.wait(30)
        second_done.set()
        return number

    with ThreadPool(20) as workers:
        assert cv2.getNumThreads() == 1
        assert [future.result() for future in workers.in_order(job, range(20))] == list(range(20))
    assert cv2.getNumThreads() == 2


def test_a_caller_that_stops_leaves_the_rest_undone():
    begun = []
    with ThreadPool(1000) as workers:
        next(workers.in_order(begun.append, range(1000))).result()
    assert len(begun) <= 5


def test_only_large_pictures_take_turns():
    with ThreadPool(2) as workers, workers.room_for((6000, 4000)), workers.room_for((1600, 1200)):
        assert workers.room_for((6000, 4000)).locked()
