import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from replication.verdicts import comparisons, inference, report, simulation
from replication.verdicts.comparisons import ACCURACY, ERROR, SPREAD, compare


def trials_of(column, **methods):
    """Each method's scores have a row for each set and a column for each seed."""
    rows = [
        {"dataset": f"set {i}", "method": name, "seed": seed, column: score, "overlap": 0.5}
        for name, scores in methods.items()
        for (i, seed), score in np.ndenumerate(np.atleast_2d(scores))
    ]
    return pd.DataFrame(rows).sample(frac=1, random_state=0)


def test_for_independent_values_it_is_scipys_t_test():
    values = np.random.default_rng(0).normal(0.3, 1, 30)
    expected = stats.ttest_1samp(values, 0)
    effect = inference.t_effect(values, 1 / 30, level=0.1)
    assert effect[1:] == pytest.approx((*expected.confidence_interval(0.9), expected.pvalue))


def test_holm_on_a_worked_example():
    adjusted = inference.holm(np.array([0.04, 0.01, 0.03, 0.6]))
    np.testing.assert_allclose(adjusted, [0.09, 0.04, 0.09, 0.6])


@pytest.mark.parametrize("count", [1, 2, 5, 30])
def test_equal_differences_get_the_sign_test(count):
    base = np.arange(count, dtype=float)
    effect = inference.difference_effect(base + 100 / 14, base, 0.5, 0.05)
    assert effect.p == pytest.approx(stats.binomtest(0, count).pvalue)
    assert np.isfinite(effect.low) == (count == 30)
    assert inference.difference_effect(base, base, 0.5, 0.05).p == 1


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(0, 10**6), st.sampled_from([4, 10, 30]), st.floats(0.01, 3), st.floats(-2, 2))
def test_a_ratios_interval_holds_the_values_that_its_test_accepts(seed, count, noise, shift):
    rng = np.random.default_rng(seed)
    x, y = np.exp(noise * rng.standard_t(3, (2, count)).clip(-5, 5))
    effect = inference.ratio_effect(x, y, 0.5, 0.05)
    assert effect.low < effect.estimate < effect.high
    for end in (effect.low, effect.high):
        assert inference.ratio_effect(x / np.exp(end), y, 0.5, 0.05).p == pytest.approx(0.05)
    moved = inference.ratio_effect(x * np.exp(shift), y, 0.5, 0.05)
    assert moved.estimate == pytest.approx(effect.estimate + shift, abs=1e-8)
    assert inference.ratio_effect(y, x, 0.5, 0.05).estimate == pytest.approx(-effect.estimate)


def test_close_ratios_give_their_geometric_mean():
    ratios = np.random.default_rng(0).uniform(0.8, 1, 10)
    effect = inference.ratio_effect(ratios, np.ones(10), 0.5, 0.05)
    assert np.exp(effect.estimate) == pytest.approx(stats.gmean(ratios), rel=1e-4)


def test_losing_every_trial_by_a_wild_factor_is_clear_even_among_many_tests():
    wild = 10.0 ** np.array([2, 2.5, 3, 3, 4, 5, 5, 9, 14, 20])
    result = compare(trials_of("mse", a=[wild] * 90, b=np.ones((90, 10))), ERROR, [("a", "b")])
    assert set(result.by_set["outcome"]) == {"worse"}
    assert stats.ttest_1samp(wild - 1, 0).pvalue > 0.3


def test_a_method_that_never_varies_is_steadier():
    rival = np.random.default_rng(0).normal(80, 2, (5, 30))
    result = compare(trials_of("accuracy", a=0 * rival + 80, b=rival), SPREAD, [("a", "b")])
    assert set(result.by_set["outcome"]) == {"better"}
    assert result.verdict == "holds"


def test_spread_is_the_ratio_of_mean_distances_from_the_median():
    x, y = np.random.default_rng(0).normal(size=(2, 30)) * [[1], [3]]
    effect = inference.spread_effect(x + 50, y, 0.5, 0.05)
    distances = [stats.tmean(abs(each - np.median(each))) for each in (x, y)]
    assert np.exp(effect.estimate) == pytest.approx(distances[0] / distances[1])
    assert effect.low < np.log(1 / 3) < effect.high < 0


@pytest.mark.parametrize(
    ("gains", "noise", "verdict"),
    [
        ([[5] * 6, [9] * 6], 1, "holds"),
        ([[5] * 6, [0] * 6], 1, "holds in part"),
        ([[9, 9, 9, 9, 9, -9]], 1, "holds in part"),
        ([[5] * 6, [-5] * 6], 1, "holds in part"),
        ([[-5] * 6, [0] * 6], 1, "does not hold"),
        ([[9, *[-9] * 11]], 1, "does not hold"),
        ([[0.3] * 6, [0] * 6], 0.1, "no practical difference"),
        ([[0] * 6], 30, "inconclusive"),
        ([[5, 50, 5, 5]], 1, "holds"),
        ([[50]], 1, "holds"),
        ([[5, 50]], 1, "no overall verdict"),
        ([[5, 5, 5]], 1, "no overall verdict"),
    ],
)
def test_each_verdict(gains, noise, verdict):
    rng = np.random.default_rng(0)
    shared = rng.normal(0, 100, (len(gains[0]), 20))  # only pairing by seed can see past this
    rivals = {
        f"rival {i}": shared - np.array(gain)[:, None] + rng.normal(0, noise, shared.shape)
        for i, gain in enumerate(gains)
    }
    trials = trials_of("accuracy", a=shared, **rivals)
    result = compare(trials, ACCURACY, [("a", rival) for rival in rivals])
    assert result.verdict == verdict
    words = report.qualified(result)
    assert ("could detect" in words) == (verdict == "inconclusive")
    assert ("within 1 point" in words) == (verdict == "no practical difference")


def test_two_sets_that_agree_by_chance_give_no_effect_across_them():
    noise = np.tile([-20.0, 20.0], (2, 5))
    gains = np.array([[3.0], [3.01]])
    result = compare(trials_of("accuracy", a=noise + gains, b=0 * noise), ACCURACY, [("a", "b")])
    assert stats.ttest_1samp(gains, 0).pvalue < 0.01
    assert set(result.by_set["outcome"]) == {"unclear"}
    assert result.overall.empty


@given(st.integers(0, 10**6), st.integers(8, 60))
def test_the_rank_interval_holds_the_centres_that_scipys_test_accepts(seed, count):
    values = np.random.default_rng(seed).standard_t(2, count)
    estimate, low, high, _ = inference.rank_effect(values)

    def test(centre):
        return stats.wilcoxon(values - centre, correction=True, method="approx")

    assert test(estimate).pvalue > 0.9
    assert min(test(low + 1e-12).pvalue, test(high - 1e-12).pvalue) >= 0.05
    assert max(test(low - 1e-12).pvalue, test(high + 1e-12).pvalue) < 0.05


def test_the_rank_test_finds_nothing_in_ties_or_in_five_values():
    assert inference.rank_effect(np.zeros(30)) == (0, 0, 0, 1)
    assert inference.rank_effect(np.append(np.zeros(60), np.ones(20))).p >= 0.05
    assert inference.rank_effect(np.arange(1.0, 6.0)) == (3, -np.inf, np.inf, 1)


def test_the_rank_tests_power_is_what_the_plan_takes_it_to_be():
    least_effect, chance_of_level = inference.rank_power(1.6, 27, margin=1.0, n_tests=2)
    samples = np.random.default_rng(0).normal(0, 1.6, (400, 27))
    found = stats.wilcoxon(samples + least_effect, axis=1).pvalue < 0.05 / 2
    assert found.mean() == pytest.approx(0.8, abs=0.08)
    effects = map(inference.rank_effect, samples)
    is_level = [effect.low > -1 and effect.high < 1 for effect in effects]
    assert np.mean(is_level) == pytest.approx(chance_of_level, abs=0.08)


def test_no_shared_trials_give_no_verdict():
    result = compare(trials_of("accuracy", a=[1.0, 2.0]), ACCURACY, [("a", "absent")])
    with pytest.raises(ValueError, match="no verdict"):
        _ = result.verdict


def test_the_detectable_effect_is_found_about_four_times_in_five():
    samples = np.random.default_rng(0).normal(size=(2000, 14))
    sizes = [
        inference.detectable(inference.t_effect(s, 1 / 14), 14, 0.05, 3) for s in samples[:200]
    ]
    found = stats.ttest_1samp(samples + np.mean(sizes), 0, axis=1).pvalue < 0.05 / 3
    assert 0.74 < found.mean() < 0.86


def test_overlapping_splits_fool_the_plain_test_and_not_ours():
    (trial,) = [
        t
        for t in simulation.declare(studies=150, seed=1)
        if (t.dataset, t.method, t.factors["n_splits"]) == ("steady", "error", 10)
    ]
    rates = pd.DataFrame(simulation.measure(trial)).set_index(["planted", "finding"])["rate"]
    assert rates[1.0, "ours"] < 0.08 < 0.3 < rates[1.0, "plain t"]
    assert rates[2.0, "ours"] > 0.9


def test_the_stored_false_positive_rates_are_within_the_level():
    rates = simulation.false_positives(simulation.EXPERIMENT.run())
    assert set(rates["method"]) == set(simulation.PLANTED)
    assert comparisons.FAILS in set(rates["finding"])
    assert rates["rate"].max() <= simulation.LEVEL
