import numpy as np
import pandas as pd
import pytest
from scipy import stats

from replication.verdicts.inference import compare, corrected_t_test, holm, verdict


def test_without_overlap_it_is_scipys_t_test():
    differences = np.random.default_rng(0).normal(0.3, 1, 30)
    expected = stats.ttest_1samp(differences, 0)
    p_value, margin = corrected_t_test(differences, 0)
    assert p_value == pytest.approx(expected.pvalue)
    assert differences.mean() + margin == pytest.approx(expected.confidence_interval().high)


def test_the_correction_keeps_the_level_on_overlapping_splits():
    """Each trial averages a random third of one sample whose true mean is zero."""
    rng, rejections = np.random.default_rng(0), []
    for rows in rng.normal(size=(400, 90)):
        trials = np.array([rng.permutation(rows)[:30].mean() for _ in range(30)])
        rejections.append([corrected_t_test(trials, ratio)[0] < 0.05 for ratio in (0, 30 / 60)])
    plain, corrected = np.mean(rejections, axis=0)
    assert corrected < 0.08 < 0.4 < plain


def test_holm_on_a_worked_example():
    np.testing.assert_allclose(holm(np.array([0.04, 0.01, 0.03, 0.6])), [0.09, 0.04, 0.09, 0.6])


def test_comparisons_are_paired_by_seed():
    rng = np.random.default_rng(0)
    shared = rng.normal(0, 100, 20)
    trials = pd.concat(
        pd.DataFrame(
            {
                "dataset": "d",
                "overlap": 0.5,
                "method": name,
                "seed": range(20),
                "x": shared + shift + rng.normal(size=20),
            }
        )
        for name, shift in (("a", 0), ("low", -9), ("same", 0), ("high", 9))
    ).sample(frac=1, random_state=0)
    pairs = [("a", "low"), ("a", "same"), ("a", "high")]
    outcomes = compare(trials, "x", pairs, higher_is_better=True)["outcome"]
    assert outcomes.tolist() == ["better", "unclear", "worse"]
    verdicts = [verdict(outcomes[part]) for part in np.s_[:1, :2, 1:2, 1:, :]]
    assert verdicts == [
        "replicates",
        "replicates in part",
        "not supported",
        "contradicted",
        "mixed",
    ]


@pytest.mark.parametrize("count", [2, 5, 30])
def test_equal_differences_get_the_sign_test(count):
    differences = (np.arange(count) + 100 / 14) - np.arange(count)
    assert corrected_t_test(differences, 0.5)[0] == pytest.approx(stats.binomtest(0, count).pvalue)
    assert corrected_t_test(0 * differences, 0.5)[0] == 1
