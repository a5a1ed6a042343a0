import json
import runpy
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas
import pytest
from scipy import stats
from trials import CARD, UNWELL, WELL, trial

from lowtone import InputError, Question, UsageError, analyse_predictions
from lowtone.evaluation.trial.mixed import MixedFit
from lowtone.study import Passage, Problem, Study


def analyse(predictions, *covariates, **asked):
    return analyse_predictions(predictions, CARD, Question("arm", covariates, **asked))


def last(analysis):
    return {one.source: one for one in analysis.differences if one.visit == analysis.visits[-1].value}


def frame(predictions):
    rows = [{"subject": i.subject, "visit": i.visit, **i.columns} for i in predictions.study.interviews]
    table = pandas.DataFrame(rows).assign(score=[a.score for a in predictions.assessments])
    return table.assign(phq9=pandas.to_numeric(table.phq9), age=pandas.to_numeric(table.age))


def noted(analysis, words):
    return any(words in note for note in analysis.notes)


@pytest.fixture(scope="module")
def plain():
    return analyse(trial())


def test_a_complete_trial_gives_the_t_test_of_change(plain):
    wide = frame(trial()).pivot(index=["arm", "subject"], columns="visit", values="phq9")
    change = wide["8"] - wide["0"]
    expected, found = stats.ttest_ind(change["drug"], change["placebo"]), last(plain)["labels"]
    assert found.groups == ("drug", "placebo")
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval())
    assert (found.p, found.degrees_of_freedom) == pytest.approx((expected.pvalue, 38))
    assert set(last(plain)) == {"labels", "scores"}
    assert "drug fell more, or rose less, than placebo" in plain.verdict[0]
    assert any("shrink" in sentence for sentence in plain.verdict)
    assert json.loads(json.dumps(plain.to_json(), allow_nan=False))["differences"][0]["groups"] == ["drug", "placebo"]
    assert list(plain.to_frame().minus) == ["placebo"] * 4


def test_with_dropout_and_a_covariate_the_estimate_is_the_mixed_models():
    from statsmodels.formula.api import mixedlm

    scored = trial(edit=lambda person, visit, row: person % 5 < 4 - visit)
    table = frame(scored)
    fit = mixedlm("phq9 ~ visit * (arm + age)", table, groups=table.subject).fit()
    result = analyse(scored, "age")
    assert last(result)["labels"].value == pytest.approx(-fit.params["visit[T.8]:arm[T.placebo]"], abs=1e-3)
    assert noted(result, "Seen at visit 8: 8 of 16 in placebo")
    assert "age (as a number)" in result.methods


def test_a_covariate_that_drives_the_change_is_adjusted_away():
    def older_people_recover(person, visit, row):
        row["age"] = str(age := 30 + 10 * (person % 2) + person * 7 % 20)
        row["label"] += 6 - visit * age / 10

    scored = trial(effect=0, edit=older_people_recover, people=80)
    assert last(analyse(scored))["labels"].p < 0.01
    assert last(analyse(scored, "age"))["labels"].p > 0.05


def test_the_labels_as_a_covariate_give_the_analysis_of_covariance():
    from statsmodels.formula.api import ols

    wide = frame(trial()).pivot(index=["arm", "subject"], columns="visit", values="phq9").add_prefix("week")
    expected = ols("week8 ~ arm + week0", wide.reset_index()).fit(cov_type="HC2")
    result = analyse(trial(), "phq9")
    assert last(result)["labels"].value == pytest.approx(-expected.params["arm[T.placebo]"])
    assert last(result)["labels"].standard_error == pytest.approx(expected.bse["arm[T.placebo]"], rel=0.02)
    assert "adjusted for phq9 at visit 0 (as a number)" in result.methods
    with pytest.raises(UsageError, match="only one visit"):
        analyse(trial(visits=("1",)), "phq9")


@pytest.mark.parametrize("column", ["site", "Study centre", "rater_id", "ethnicity"])
def test_coded_categories_adjust_as_their_names_do(column):
    def at(sites):
        def edit(person, visit, row):
            site = person % 5 % 3 if person % 2 else person % 7 % 2
            row.update({column: sites[site], "label": row["label"] + visit * (site == 1)})

        return analyse(trial(24, visits="01", edit=edit), column)

    coded, named = at("123"), at(["Leeds", "York", "Hull"])
    assert last(coded)["labels"].value == pytest.approx(last(named)["labels"].value)
    assert f"{column} (3 categories)" in coded.methods


@pytest.mark.parametrize(
    "arms",
    [
        ("Usual care", "CBT + usual care"),
        ("Treatment as usual", "App and treatment as usual"),
        ("TAU", "Cognitive control training"),
        ("Waiting list", "Self-control therapy"),
        ("SOC", "Exercise"),
        ("Standard of care", "Exercise"),
        ("Sertraline + placebo", "Sertraline + lithium"),
    ],
)
def test_the_control_is_the_one_subtracted(arms):
    result = analyse(trial(8, arms, ("1",)))
    assert result.differences[0].groups == arms[::-1]
    assert not noted(result, "which group is the control")


def test_coded_groups_do_not_read_as_figures_and_the_guessed_control_is_named():
    result = analyse(trial(20, ("1", "2"), "01"))
    assert result.differences[0].groups == ("2", "1")
    assert "group 2 minus group 1" in result.verdict[0]
    assert noted(result, "'1' is the one subtracted")


def test_visits_before_the_baseline_get_one_note_and_are_in_the_methods():
    result = analyse(trial(12), baseline="4")
    assert result.problems == ()
    assert noted(result, "visit 0 is left out")
    assert "Leaving out 12 interviews" in result.methods


def test_passages_to_read_are_counted_where_there_is_no_score():
    scored = trial(12, edit=lambda person, visit, row: row.update(score=None) if (person, visit) == (0, 1) else None)
    refusal = Problem("000-1", "error", "No score.", "no-score", review=(Passage("I wrote a note.", None, None, (0,)),))
    assert noted(analyse(scored._replace(problems=[refusal])), "self-harm to read: 1.")


def test_both_is_prediction_powered_inference():
    scored = trial(90, visits=("1",), labelled=0.4)
    table, found = frame(scored), last(analyse(scored))
    known, rest = table.dropna(), table[table.phq9.isna()]

    def gap(rows, values):
        return values[rows.arm == "drug"].mean() - values[rows.arm == "placebo"].mean()

    centred = known[["phq9", "score"]] - known.groupby("arm")[["phq9", "score"]].transform("mean")
    slope = np.polyfit(centred.score, centred.phq9, 1)[0]
    # The paper's estimator of each arm's mean: λ times the unlabelled scores, plus the rectifier.
    weight = slope * rest.arm.value_counts() / table.arm.value_counts()
    imputed = gap(rest, rest.score * rest.arm.map(weight))
    assert found["both"].value == pytest.approx(imputed + gap(known, known.phq9 - known.score * known.arm.map(weight)))
    assert found["both"].standard_error < 0.8 * found["labels"].standard_error


def test_labels_correct_a_treatment_that_only_changes_how_people_talk():
    def talks_brighter(person, visit, row):
        row["score"] -= 2 * visit * (person % 2)

    found = last(analyse(trial(80, effect=0, labelled=0.5, edit=talks_brighter)))
    assert found["scores"].high < -3
    assert found["both"].low < 0 < found["both"].high


def test_a_few_simulated_trials_are_covered_and_both_is_narrower():
    script = runpy.run_path(Path(__file__).parents[2] / "scripts" / "simulate_trials.py")
    random = np.random.default_rng(0)
    labels = random.integers(0, 28, 300)
    population = script["Population"](labels, 5 + 0.55 * labels + random.normal(0, 3.5, 300))
    scenario = script["SCENARIOS"]["effect"]
    results, truth = script["simulate"](population, scenario, 15), population.effect(scenario)
    for source in ("labels", "both"):
        assert np.mean((results[source][:, 1] < truth) & (truth < results[source][:, 2])) >= 0.8
    assert np.diff(results["both"][:, 1:3]).mean() < 0.95 * np.diff(results["labels"][:, 1:3]).mean()
    assert truth < results["scores"][:, 0].mean() < 0


def test_small_unequal_groups_keep_their_error_rate():
    random, group = np.random.default_rng(0), np.repeat([0, 1], [5, 20])
    rejected = []
    for _ in range(600):
        fit = MixedFit(np.eye(2)[group], random.normal(0, np.where(group, 1, 2)), np.arange(25), 25)
        found = fit.estimate(np.array([[1.0, -1]]))
        rejected.append(abs(found.values / found.variances**0.5) > stats.t.ppf(0.975, found.freedom))
    assert 0.03 < np.mean(rejected) < 0.075


@pytest.mark.parametrize("dated", [True, False])
def test_visits_at_unequal_times_are_matched_though_some_are_missed(dated):
    def missed(person, visit, row):
        return not (visit == 1 and person % 4 == 0)

    def late(person, visit, row):
        day = 28 * visit + (person % 7 - 3) * bool(visit)
        row["visit"] = str(date(2024, 1, 1) + timedelta(5 * person + day) if dated else day)
        return missed(person, visit, row)

    found, expected = analyse(trial(edit=late)), analyse(trial(edit=missed))
    assert [visit.time for visit in found.visits] == [0, 28, 56]
    assert [one.value for one in found.differences] == pytest.approx([one.value for one in expected.differences])
    assert noted(found, "28: 25 to 31")
    assert not noted(found, "Caution")


def test_groups_that_come_at_different_times_are_warned_of():
    def later_on_the_drug(person, visit, row):
        row["visit"] = str(28 * visit + (person % 3 + 5 * (person % 2)) * bool(visit))

    assert noted(analyse(trial(20, edit=later_on_the_drug)), "at different times, which can look like an effect")


def test_unevenly_planned_visits_stay_apart_and_a_rare_screening_is_no_baseline():
    scored = trial(20, visits=("-1", "0", "1", "2", "12"), edit=lambda person, visit, row: visit > 0 or person < 4)
    assert [visit.value for visit in analyse(scored).visits] == ["0", "1", "2", "12"]
    assert {one.since for one in analyse(scored, baseline="2").differences} == {"2"}
    with pytest.raises(UsageError, match="No visit is called"):
        analyse(scored, baseline="entry")


def test_three_groups_give_every_pair():
    from statsmodels.stats.multitest import multipletests

    scored = trial(30, ("TAU", "high dose", "low dose"), ("1",))
    found = [one for one in analyse(scored).differences if one.source == "labels"]
    assert [one.groups for one in found] == [("high dose", "TAU"), ("low dose", "TAU"), ("low dose", "high dose")]
    assert [one.p_holm for one in found] == pytest.approx(multipletests([one.p for one in found], method="holm")[1])
    assert analyse(scored, reference="Low Dose").differences[0].value == pytest.approx(-found[2].value)


def test_the_arm_may_be_given_once_and_in_any_case_and_rows_in_any_order(plain):
    def as_in_redcap(person, visit, row):
        row["arm"] = ("", "NA")[person % 2] if visit else row["arm"].upper() if person < 3 else row["arm"]

    study, assessments, _ = scored = trial(edit=as_in_redcap)
    backwards = scored._replace(study=Study(study.interviews[::-1]), assessments=assessments[::-1])
    assert analyse(backwards).differences == plain.differences


@pytest.mark.parametrize(("visit", "thin"), [(0, "drug at visit 8"), (2, "drug at visit 0")])
def test_labels_at_one_visit_give_no_change(visit, thin):
    result = analyse(trial(edit=lambda person, number, row: row.update(shown=number == visit)))
    assert {one.source for one in result.differences} == {"scores"}
    assert [one.visit for one in result.at_each_visit if one.source == "labels"] == [result.visits[visit].value]
    assert noted(result, thin)


def test_a_cell_with_one_label_loses_only_its_own_difference():
    result = analyse(
        trial(edit=lambda person, visit, row: row.update(shown=visit != 1 or person % 2 == 0 or person == 1))
    )
    assert {one.visit for one in result.differences if one.source != "scores"} == {"8"}
    assert noted(result, "fewer than two people have labels in drug at visit 4")


def test_labels_that_go_missing_with_severity_are_noticed():
    assert noted(
        analyse(trial(edit=lambda p, v, row: row.update(shown=row["label"] < 13))), "not look missing at random"
    )
    assert not noted(analyse(trial(labelled=0.5)), "Caution")


def test_a_label_counts_though_its_interview_has_no_score(plain):
    result = analyse(trial(edit=lambda person, visit, row: row.update(score=None) if person < 5 else None))
    assert last(result)["labels"] == last(plain)["labels"]
    assert noted(result, "15 of the 120 interviews got no score")


def test_a_label_that_never_changes_gives_no_false_certainty():
    result = analyse(trial(20, edit=lambda person, visit, row: row.update(label=person)))
    assert set(last(result)) == {"scores"}
    assert noted(result, "the labels do not vary")


def test_other_labels_keep_their_own_unit():
    result = analyse(
        trial(visits=("1",), edit=lambda p, v, row: row.update(ill="Yes" if row["label"] > 11 else "No")), column="ill"
    )
    assert -1 < last(result)["labels"].value < -0.2
    assert result.units == {
        "labels": "in the share with ill Yes",
        "scores": "PHQ-9 points",
        "both": result.units["labels"],
    }


@pytest.mark.parametrize(
    ("edit", "covariates", "message"),
    [
        (lambda p, v, row: row.update(arm="drug") if (p, v) == (0, 2) else None, (), "has both 'placebo' and 'drug'"),
        (lambda p, v, row: row.update(arm="drug"), (), "takes 2 to 8 groups"),
        (lambda p, v, row: row.update(arm=str(p)), (), "takes 2 to 8 groups"),
        (lambda p, v, row: row.update(label=99) if p == 3 else None, (), "outside PHQ-9"),
        (lambda p, v, row: row.update(age="-99") if p == 3 else None, ("age",), "code for a missing value"),
        (lambda p, v, row: row.update(age="old") if p == 3 else None, ("age",), "not a number"),
        (lambda p, v, row: row.update(site=row["arm"] + " clinic"), ("site",), "must not tell the groups apart"),
        (None, ("arm",), "named twice"),
        (None, ("height",), "no column 'height'"),
    ],
)
def test_refusals(edit, covariates, message):
    with pytest.raises((InputError, UsageError), match=message):
        analyse(trial(12, edit=edit), *covariates)


def test_scores_that_are_not_held_out_are_refused():
    scored = trial(12)
    scored.assessments[5] = replace(scored.assessments[5], seen=True, held_out=False)
    with pytest.raises(InputError, match="1 of the 36 scores are not held out"):
        analyse(scored)


def test_a_model_that_knows_the_arm_is_refused():
    card = replace(CARD, targets={"phq9": replace(CARD.targets["phq9"], covariates=("Arm",))})
    with pytest.raises(UsageError, match="trained with arm as a covariate"):
        analyse_predictions(trial(12), card, Question("arm"))


def test_visits_that_pass_for_people_are_refused():
    scored = trial(12)
    unknown = tuple(replace(i, subject=i.id, subject_given=False) for i in scored.study.interviews)
    with pytest.raises(InputError, match="Fill a subject column"):
        analyse(scored._replace(study=Study(unknown)))


def test_topics_name_no_person_and_quote_only_on_request(plain):
    assert plain.symptoms[0].name == "Sleep"
    assert plain.symptoms[0].high > plain.symptoms[0].low + 0.3
    assert set(plain.themes[0].name.split(", ")) <= set(" ".join(UNWELL).replace(".", "").split())
    shown = json.dumps(plain.to_json()).lower()
    assert not any(text.lower() in shown for text in (*UNWELL, *WELL, "Henrietta"))
    assert all("awake" in text for text in analyse(trial(20), quotations=2).symptoms[0].quotations or [""])


@pytest.mark.parametrize("seed", range(25))
def test_any_small_and_ragged_trial_gives_finite_figures_or_a_reason(seed):
    random = np.random.default_rng(seed)
    kept, whole, spaced = random.choice([0.4, 0.8, 1]), random.random() < 0.3, random.random() < 0.3

    def ragged(person, visit, row):
        row["site"] = "abc"[random.integers(3)]
        row["label"] = row["label"] // 12 if whole else row["label"]
        row["visit"] = str(random.integers(40)) if spaced else row["visit"] if random.random() < 0.95 else None
        return bool(random.random() < kept) or person == 0

    arms, visits = "abc"[: random.integers(2, 4)], "0123"[: random.integers(1, 5)]
    scored = trial(random.integers(2, 16), arms, visits, labelled=random.choice([0, 0.3, 1]), seed=seed, edit=ragged)
    try:
        result = analyse(scored, *["age", "site"][: random.integers(3)])
    except (InputError, UsageError) as error:
        assert "group" in str(error)
    else:
        json.dumps(result.to_json(), allow_nan=False)
        assert all(one.low < one.value < one.high and one.p <= one.p_holm <= 1 for one in result.differences)


def test_a_label_that_is_copied_to_every_visit_gives_no_change():
    predictions = trial()
    first = {one.subject: one.columns for one in reversed(predictions.study.interviews)}
    copied = Study(tuple(replace(one, columns=first[one.subject]) for one in predictions.study.interviews))
    analysis = analyse(predictions._replace(study=copied))
    assert ({one.source for one in analysis.differences}, noted(analysis, "labels do not vary")) == ({"scores"}, True)
