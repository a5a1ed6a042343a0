"""In simulation, the 95 % intervals hold the truth 92 to 98 % of the time. `pytest -s` prints the shares."""

import numpy as np
import pytest
from planted import interview

from lowtone.evaluation.audits import ridge_on_table
from lowtone.evaluation.folds import cross_validation
from lowtone.evaluation.metrics import metrics, rmse_difference
from lowtone.evaluation.sample import Sample

STUDIES = 1000


def draw(random, people, labels):
    """Normal labels, or ones skewed like PHQ-8's in a community sample (mean 6.6, SD 5.4)."""
    true = random.normal(6.6, 5.4, people) if labels == "normal" else random.gamma(1.4, 4.8, people).round().clip(0, 24)
    score = 6.6 + 0.45 * (true - 6.6) + random.normal(0, 2.6, people)
    return Sample(np.arange(people), np.arange(people), true, score, np.full(people, 6.6))


def truth(labels):
    everyone = draw(np.random.default_rng(0), 2_000_000, labels)
    true, score, error = everyone.true, everyone.score, everyone.error
    rmse, covariance = np.sqrt(np.mean(error**2)), np.cov(true, score)
    return {
        "rmse": rmse,
        "mae": np.mean(abs(error)),
        "ccc": 2 * covariance[0, 1] / (np.trace(covariance) + error.mean() ** 2),
        "pearson": np.corrcoef(true, score)[0, 1],
        "difference": rmse - np.sqrt(np.mean(everyone.baseline.error**2)),
    }


@pytest.mark.parametrize("labels", ["normal", "skewed"])
@pytest.mark.parametrize("people", [20, 50, 200])
def test_intervals_keep_their_level(people, labels):
    random, wanted = np.random.default_rng(people), truth(labels)
    held = dict.fromkeys(wanted, 0)
    for _ in range(STUDIES):
        sample = draw(random, people, labels)
        for name, found in (vars(metrics(sample)) | {"difference": rmse_difference(sample, sample.baseline)}).items():
            held[name] += found.low is not None and found.low <= wanted[name] <= found.high
    shares = {name: float(100 * count / STUDIES) for name, count in held.items()}
    print(people, labels, shares)
    assert all(92 <= share <= 98 for share in shares.values()), shares


def test_the_percentile_bootstrap_does_not():
    random, wanted = np.random.default_rng(20), truth("skewed")["rmse"]
    held = 0
    for _ in range(STUDIES):
        resampled = random.choice(draw(random, 20, "skewed").error ** 2, (999, 20))
        low, high = np.quantile(np.sqrt(resampled.mean(axis=1)), [0.025, 0.975])
        held += low <= wanted <= high
    print("percentile", 100 * held / STUDIES)
    assert held / STUDIES < 0.92


def test_cross_validation_on_noise_seldom_beats_the_constant():
    random, people = np.random.default_rng(0), [interview(str(number)) for number in range(50)]
    wins = 0
    for _ in range(60):
        labels = {person.id: random.normal() for person in people}
        rows = ridge_on_table(random.normal(size=(50, 8)), people, labels, cross_validation(people, labels, 5, [0]))
        sample = Sample.of(rows, averaged=True)
        wins += rmse_difference(sample, sample.baseline).below_zero
    assert wins <= 2
