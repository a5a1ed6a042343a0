from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from lowtone.features.extractor import Extractor, Features
from lowtone.features.instance import Instance
from lowtone.models import linear
from lowtone.models.additive.estimator import AdditiveEstimator
from lowtone.models.conformal import ErrorSpread
from lowtone.models.estimator import Settings, Task
from lowtone.models.target import fit_target
from lowtone.study import Interview, Turn


@pytest.mark.parametrize("width", [3, 60])
def test_ridge_and_its_left_out_scores_equal_refitting_without_the_person(width, monkeypatch):
    monkeypatch.setattr(linear, "_PENALTIES", np.array([0.7]))
    random = np.random.default_rng(width)
    people = random.integers(12, size=30)
    x, y = random.normal(size=(30, width)), random.normal(5, 2, 30)
    weights = 1 / np.bincount(people)[people]
    mean = np.average(y, weights=weights)
    penalty = 0.7 * np.average(np.square(x - np.average(x, 0, weights)).sum(1), weights=weights)
    line, left_out = linear.fit_ridge(x, y, people)
    assert line(x) + mean == pytest.approx(Ridge(penalty).fit(x, y, weights).predict(x))
    for person in set(people):
        rest = people != person
        refit = Ridge(penalty).fit(x[rest], y[rest], weights[rest])
        assert left_out[~rest] + mean == pytest.approx(refit.predict(x[~rest]))


def test_constant_views_and_labels_give_the_mean():
    line, left_out = linear.fit_ridge(np.ones((6, 4)), np.full(6, 3.0), np.arange(6))
    assert line(np.ones((1, 4))) == pytest.approx(0)
    assert linear.fit_blend(
        np.column_stack([left_out] * 2), np.zeros(6), np.ones(6), np.full(2, 0.5), 10
    ) == pytest.approx(0)


@pytest.mark.parametrize("people", [5, 12, 50])
def test_intervals_cover_nine_in_ten(people):
    random = np.random.default_rng(people)
    spreads = [ErrorSpread.measure(random.normal(size=people), np.ones(people)) for _ in range(400)]
    assert 0.88 < np.mean([np.mean(abs(random.normal(size=200)) <= s.half_width) for s in spreads]) < 0.92


def test_the_chance_of_a_cut_off_follows_the_errors():
    spread = ErrorSpread.measure(np.random.default_rng(0).normal(0, 2, 2000), np.ones(2000))
    assert spread.chance_of_reaching(10, 8) == pytest.approx(0.16, abs=0.03)
    assert 0 < spread.chance_of_reaching(10, -50) < spread.chance_of_reaching(10, 50) < 1


@dataclass
class GivenVectors(Extractor):
    vectors: dict
    modality, enough, standardised, encoders = "text", 0, (False, False), {}

    def read(self, interviews):
        for interview in interviews:
            views = np.split(self.vectors[interview.id][None], 2, axis=1)
            yield Features([Instance("text", "", None, None, (0,))], np.ones(1), views, 1)

    def likeness(self, pooled, centre, variance):
        return 1


class OnGivenVectors(AdditiveEstimator):
    def modalities_for(self, interviews):
        return ("text",)

    def _extractor(self, modality, languages, stored):
        return self.extractor


def simulated_coverage(seed):
    """50 people with two or three visits, each with a voice and an unexplained level of their own."""
    random = np.random.default_rng(seed)
    direction = random.normal(size=80) * 0.25
    interviews, vectors, labels = [], {}, {}
    for person in range(130):
        voice, trait, unexplained = random.normal(size=80), random.normal(), random.normal(0, 2.5)
        for visit in range(random.integers(2, 4)):
            name, state = f"{person}-{visit}", trait + random.normal(0, 0.6)
            vectors[name] = state * direction + voice + random.normal(0, 0.5, 80)
            labels[name] = 10 + 4 * state + unexplained + random.standard_t(5)
            interviews.append(Interview(name, str(person), (Turn("P", "a", role="participant"),), visit=str(visit)))
    train, dev, new = (
        [i for i in interviews if int(i.subject) in part] for part in (range(38), range(38, 50), range(50, 130))
    )
    estimator = OnGivenVectors(Settings())
    estimator.extractor = GivenVectors(vectors)
    head = fit_target(estimator, Task(train, dev, labels, seed), "score", None)
    intervals = [head.assess(i, bag).interval for i, bag in zip(new, estimator.bags(new), strict=True)]
    return np.mean([low <= labels[i.id] <= high for i, (low, high) in zip(new, intervals, strict=True)])


def test_intervals_cover_in_small_studies_with_repeat_visits():
    assert 0.87 <= np.mean([simulated_coverage(seed) for seed in range(30)]) <= 0.93
