import threading

import pytest

from mice_core import InputError
from mice_core.ui.queue import Job, Queue


@pytest.fixture
def gate():
    event = threading.Event()
    yield event
    event.set()


def submitted(queue, owner, work):
    job = Job(owner, None, work)
    queue.submit(job)
    return job


def test_jobs_wait_in_order_and_the_queue_is_bounded(gate):
    queue = Queue(slots=1, each=1, most_waiting=2)
    jobs = [submitted(queue, owner, lambda progress: gate.wait(30)) for owner in "abc"]
    assert [queue.place(job) for job in jobs] == [0, 1, 2]
    with pytest.raises(InputError, match="busy"):
        submitted(queue, "d", print)
    jobs[1].cancel()
    assert queue.place(jobs[2]) == 1
    gate.set()
    assert jobs[2].done.wait(30)
    assert [job.value for job in jobs] == [True, None, True]


def test_one_visitor_cannot_take_every_slot(gate):
    queue = Queue(slots=2, each=1, most_waiting=9)
    first, second = (submitted(queue, "a", lambda progress: gate.wait(30)) for _ in range(2))
    assert submitted(queue, "b", lambda progress: 1).done.wait(30)
    assert (queue.place(first), queue.place(second)) == (0, 1)


def test_cancelling_stops_work_at_its_next_report(gate):
    reached = []
    job = submitted(Queue(1, 1, 1), "a", lambda progress: (gate.wait(30), progress(0.5), reached.append(True)))
    job.cancel()
    gate.set()
    assert job.done.wait(30)
    assert (reached, job.error) == ([], None)


def test_a_failure_is_kept_and_frees_its_slot():
    queue = Queue(1, 1, 1)
    failing, later = submitted(queue, "a", lambda progress: 1 / 0), submitted(queue, "a", lambda progress: 2)
    assert later.done.wait(30)
    assert isinstance(failing.error, ZeroDivisionError)
