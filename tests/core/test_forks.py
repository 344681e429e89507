import os

import pytest
from helpers import run_python

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="There is no fork.")

# A thread holds a lock in its work. The child exits with 1 if it inherits it held.
FORK_DURING_WORK = """
    import os, threading, time
    from sklearn_blbp._core import threads

    lock, started, done = threading.Lock(), threading.Event(), []

    def work(item):
        with lock:
            started.set()
            time.sleep(0.05)
        done.append(item)

    def in_one_blas_thread():
        with threads.one_blas_thread():
            threads.map_threads(work, range(6), 2)

    thread = threading.Thread(target=lambda: {call})
    thread.start()
    started.wait()
    if not (child := os.fork()):
        os._exit(lock.locked() or threads.map_threads(abs, [-1, -2], 2) != [1, 2])
    status = os.waitpid(child, 0)[1]
    thread.join()
    print(status, len(done))
"""


@pytest.mark.parametrize(
    "call",
    [
        "threads.map_threads(work, range(6), 1)",
        "threads.map_threads(work, range(6), 2)",
        "threads.run_kernels(work, range(6))",
        "in_one_blas_thread()",
    ],
)
def test_a_fork_waits_for_work_under_way(call):
    assert run_python(FORK_DURING_WORK.format(call=call)).stdout.split() == ["0", "6"]


def test_the_work_itself_may_fork_on_several_threads():
    code = """
        import os, threading
        from sklearn_blbp._core import forks, threads

        forks._LONGEST_WAIT_SECONDS = None  # A deadlock must not pass as a delay.
        both = threading.Barrier(2)

        def work(status):
            both.wait()
            child = os.fork() or os._exit(status)
            return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

        print(*threads.map_threads(work, [3, 4], 2))
    """
    assert run_python(code).stdout.split() == ["3", "4"]
