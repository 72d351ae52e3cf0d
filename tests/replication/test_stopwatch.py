import numpy as np
import pytest

from replication.benchmarks.stopwatch import Stopwatch


def score(coef):
    return float(coef[0]), float(coef[0])


def test_stops_a_solver_at_the_goal():
    def halving(watch):
        for step in range(50):
            watch.sample(np.array([0.5**step]))

    watch = Stopwatch(score, cap=np.inf, goal=0.1)
    assert not watch.run(halving)
    assert [sample.objective for sample in watch.samples] == [1, 0.5, 0.25, 0.125, 0.0625]


def test_interrupts_a_solver_that_never_returns():
    def endless(watch):
        coef = np.ones(1)
        watch.watch(coef)
        while True:
            coef += 1

    assert Stopwatch(score, cap=0.02, goal=0).run(endless)


def test_does_not_hide_a_solvers_error():
    with pytest.raises(ZeroDivisionError):
        Stopwatch(score, cap=1, goal=0).run(lambda watch: 1 / 0)
