import threading

from agent.core.clock import Clock
from agent.daemon.loop import Loop


def test_the_shortest_wait_after_a_job_still_ends():
    loop = Loop(Clock())

    def work_and_idle():
        for _ in range(20_000):
            loop.submit(lambda: None)
            loop._serve(0)
            loop._serve(1e-9)

    (thread := threading.Thread(target=work_and_idle, daemon=True)).start()
    thread.join(60)
    assert not thread.is_alive()
