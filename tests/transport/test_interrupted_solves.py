"""A long solve gives way to Ctrl-C, and otherwise behaves like a short one."""

import signal
import threading

import numpy as np
import pytest

from blockcoupling.errors import InputError
from blockcoupling.transport import flow, hamming_flow


@pytest.fixture(autouse=True)
def every_solve_is_long(monkeypatch):
    monkeypatch.setattr(flow, "_LONG_STATES", 0)


def test_ctrl_c_does_not_wait_for_the_solver(monkeypatch):
    released, finished = threading.Event(), threading.Event()

    def solve(*_):
        # Like C, this is deaf to Ctrl-C in any thread.
        assert threading.current_thread() is not threading.main_thread()
        released.wait(0.1)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        released.wait(30)
        finished.set()

    if threading.current_thread() is not threading.main_thread():
        pytest.skip("only the main thread sees Ctrl-C")
    monkeypatch.setattr(flow, "_solve", solve)
    with pytest.raises(KeyboardInterrupt):
        hamming_flow(np.array([1, -1]), [1])
    assert not finished.is_set()
    released.set()


def test_results_and_errors_come_back():
    assert hamming_flow(np.array([1, -1]), [7]).cost == 7
    with pytest.raises(InputError, match="sum to zero"):
        hamming_flow(np.array([1, 1]), [7])
