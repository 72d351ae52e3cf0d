import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lsmachines.lssvm.tuning.ridges import local_search


@given(st.integers(0, 33), st.integers(0, 33))
def test_the_search_ends_beside_the_minimum_wherever_it_starts(start, minimum):
    rough = 1.0 + abs(np.arange(34) - start)
    assert abs(local_search(lambda i: 1.0 + abs(i - minimum), rough) - minimum) <= 1


def test_a_plateau_of_small_ridges_does_not_hold_the_search():
    ridges = np.arange(34)
    rough, true = 1 + np.maximum(ridges - 15, 0) / 10, np.minimum(1 + abs(ridges - 21) / 10, 1.6)
    assert local_search(true.__getitem__, rough) == 21
