import _thread
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from joblib import cpu_count, parallel_config
from sklearn.model_selection import cross_val_score
from threadpoolctl import ThreadpoolController, threadpool_info, threadpool_limits

import lsmachines as ls
from lsmachines._numeric import threads
from lsmachines.elm.solvers import fast
from problems import sigmoid_problem, table


def blas_threads():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


@pytest.fixture
def two_threads():
    if threads.available_threads() < 2:
        pytest.skip("needs two BLAS threads")
    before = blas_threads()
    yield
    assert blas_threads() == before


def test_the_limit_is_lifted_when_the_thread_that_set_it_leaves_first(two_threads):
    first_in, second_in, first_out = (threading.Event() for _ in range(3))

    def first():
        with threads.single_threaded_blas():
            first_in.set()
            assert second_in.wait(60)
            assert set(blas_threads()) == {1}
        first_out.set()

    def second():
        assert first_in.wait(60)
        with threads.single_threaded_blas():
            second_in.set()
            assert first_out.wait(60)

    with ThreadPoolExecutor(2) as pool:
        for future in [pool.submit(first), pool.submit(second)]:
            future.result()


def test_cross_validation_on_threads_leaves_the_limit_as_it_was(two_threads):
    X, Y, _, _ = table(100)
    with parallel_config(backend="threading"):
        scores = cross_val_score(ls.ELMRegressorCV(n_hidden=40), X, Y[:, 0], n_jobs=2)
    assert scores.mean() > 0.8


@pytest.mark.parametrize("combine", [threads.map_in_threads, threads.sum_in_threads])
def test_an_error_in_a_worker_reaches_the_caller(two_threads, combine):
    def task(i):
        if i == 3:
            assert threading.current_thread() is not threading.main_thread()
            raise MemoryError("in block 3")
        return i

    arguments = (2,) if combine is threads.map_in_threads else ("", False)
    with pytest.raises(MemoryError, match="in block 3"):
        combine(task, range(20), *arguments)


def test_a_fit_whose_worker_fails_leaves_the_model_as_it_was(two_threads):
    X, Y, _, _ = table(400)
    model = ls.CoupledLSSVMRegressorCV(kernels=[ls.Gaussian(2)] * 2).fit(X[:30], Y[:30])
    expected = model.predict(X)

    def kernel(A, B):
        if threading.current_thread() is not threading.main_thread():
            raise ArithmeticError("in a worker")
        return A @ B.T

    with pytest.raises(ArithmeticError, match="in a worker"):
        model.set_params(kernels=[kernel] * 2).fit(X, Y)
    np.testing.assert_array_equal(model.predict(X), expected)


@pytest.fixture
def ctrl_c():
    """A shell's background job ignores the signal."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_neither_waits_for_the_outputs_under_way_nor_starts_the_rest(
    two_threads, ctrl_c, monkeypatch
):
    H, t = sigmoid_problem(0, 30, 200)
    started, finished, release, polish = [], [], threading.Event(), fast.polish

    def slow_polish(problem, *arguments):
        started.append(problem.output)
        if problem.output == 0:
            _thread.interrupt_main()
        release.wait(20)
        release.set()
        finished.append(problem.output)
        return polish(problem, *arguments)

    monkeypatch.setattr(fast, "polish", slow_polish)
    with pytest.raises(KeyboardInterrupt):
        ls.solve_readout(H, np.outer(t, np.arange(1, 41)), lam=0.01, gamma=1, eps=1)
    assert not finished
    release.set()
    for worker in set(threading.enumerate()) - {threading.current_thread()}:
        worker.join(0.5) if "worker" in worker.name else None
    assert len(started) < 10


def test_the_sum_does_not_depend_on_the_threads(two_threads):
    values = np.random.default_rng(0).normal(size=200) * 10.0 ** np.arange(-100, 100)[::-1]
    with threadpool_limits(1):
        alone = threads.sum_in_threads(float, values, "", False)
    assert threads.sum_in_threads(float, values, "", False) == alone == pytest.approx(values.sum())


@pytest.mark.parametrize(("setting", "expected"), [("", cpu_count()), ("1", 1)])
def test_with_a_blas_that_threadpoolctl_cannot_see(setting, expected, monkeypatch):
    monkeypatch.setattr(threads, "_pools", lambda: ThreadpoolController().select(user_api="none"))
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setenv("VECLIB_MAXIMUM_THREADS", setting)
    assert threads.available_threads() == expected
    assert threads.map_in_threads(abs, [-1, -2, -3], 2) == [1, 2, 3]
