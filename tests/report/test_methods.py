"""Every sentence of the methods paragraph is held against what the run was seen to do.

A sentence that no check knows fails, and so does a check whose fact holds while its sentence is missing.
"""

import re
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest
from planted import ENCODER, SMALL_TEXT, talk, text_study, write_study
from scipy import stats

import lowtone
from lowtone.experiments.running import jobs
from lowtone.experiments.running.session import ComputeOptions
from lowtone.report.methods import methods_paragraph
from lowtone.report.study_page import study_page
from lowtone.study import Problem, Study, Turn

STORED = Path(__file__).parents[1] / "release" / "stored" / "0.1.0"
TINY = {"sentence_encoder": ENCODER, "instances": "sentences", "width": 8, "epochs": 1}
SETTINGS = {"ridge": SMALL_TEXT, "single-encoder": TINY, "mean": {}}
STOPS_ON_DEV = {"single-encoder"}
WHAT_IT_IS = {
    "ridge": "ridge regression",
    "single-encoder": "Single Encoder",
    "mean": "mean",
    "covariates": "mean",
    "ready": "built-in",
}
WORDS = ("none", "mild", "moderate")


@dataclass
class Run:
    """What went in, and what was seen to happen."""

    study: Study
    result: object
    column: str
    options: dict
    tasks: list = field(default_factory=list)  # of each fit of a comparison
    model: object = None
    trained: Study | None = None  # the study that the model was trained on
    inferred: int = 0
    older: bool = False  # the model is as the first release stored it
    site: Study | None = None  # the study that the model was calibrated on

    @property
    def performances(self):
        return getattr(self.result, "models", None) or {self.result.card.model: self.result}

    @property
    def first(self):
        return next(iter(self.performances.values()))

    @property
    def scored(self):
        ids = {p.id for p in self.first.predictions}
        # An interview that one model of a comparison cannot read still takes part in it.
        return [i for i in self.study.interviews if i.id in ids or (compared(self) and not i.has_words)]

    @property
    def trained_on(self):
        return [i for i in self.trained.interviews if self.model.seen_split(i) in ("train", "dev")]

    def label(self, interview, column=None):
        cell = interview.columns[column or self.column]
        return float({"No": 0, "Yes": 1, "none": 0, "mild": 1, "moderate": 2}.get(cell, cell))

    def mean(self, interviews, column=None):
        return fmean(fmean(self.label(i, column) for i in interviews if i.subject == who) for who in who_in(interviews))


def who_in(interviews):
    return {interview.subject for interview in interviews}


def names(text):
    return re.split(r", | and | or ", text)


def spread(counts):
    counts = list(counts)
    return " to ".join(map(str, dict.fromkeys([min(counts), max(counts)])))


CHECKS = {}


def sentence(pattern, when=lambda run: True):
    """The sentence has to be there exactly `when` that holds, and the check gets what the pattern caught."""
    return lambda check: CHECKS.setdefault(pattern, (when, check))


def compared(run):
    return run.model is None


def repairs(run):
    return sum(problem.severity == "repair" for problem in run.study.problems)


def screened(run):
    return run.column in ("phq9", "phq8", "ill", "severity")


@sentence(r"The outcome was (.*)")
def _(run, said):
    expected = {
        "phq9": "the PHQ-9 score (0 to 27)",
        "phq8": "the PHQ-8 score (0 to 24)",
        "ill": "ill: No (0) or Yes (1)",
        "severity": "severity: none (0), mild (1) or moderate (2)",
        "mood": "mood",
    }[run.column]
    other = run.model and run.column == "phq9" and "phq8" in run.model.targets
    assert said == expected + ", although the model estimates PHQ-8" * bool(other)


@sentence(r"Model '(\S+)' was (.*)", lambda run: not run.older)
def _(run, name, account):
    assert WHAT_IT_IS[name].casefold() in account.casefold()
    assert not re.search(r"\b(or|where|cepstral|speech)\b", account)  # none of these runs has a recording
    assert all(column in account for column in run.options.get("covariates", ()))
    assert ("logistic" in account) == (run.column == "ill")


@sentence(
    r"Model '(\S+)' used the pretrained (.*)",
    lambda run: set(run.performances) - {"mean", "covariates"},
)
def _(run, name, said):
    used = run.model.card.encoders if run.model else run.performances[name].encoders
    assert re.findall(r"(\S+) \(revision (\w+)\)", said) == [(encoder, hash_[:12]) for encoder, hash_ in used.items()]
    assert name == "ready" or ENCODER in used


@sentence(r"The study has (\d+) interviews of (\d+) people(, and none was left out)?")
def _(run, interviews, people, whole):
    assert (int(interviews), int(people)) == (len(run.study.interviews), len(who_in(run.study.interviews)))
    assert bool(whole) == (len(run.scored) == len(run.study.interviews))


@sentence(r"Leaving out (.*) left (\d+) interviews of (\d+) people", lambda r: len(r.scored) < len(r.study.interviews))
def _(run, reasons, interviews, people):
    assert (int(interviews), int(people)) == (run.result.interviews, run.result.people)
    split = run.options.get("split", "test")
    applies = {
        "that the model could not score": lambda i: i.split == split and not i.has_words,
        "with a blank label": lambda i: not i.columns[run.column],
        "with a blank covariate": lambda i: not all(i.columns[name] for name in run.options["covariates"]),
        "of the people in the study's test split": lambda i: i.split == "test",
        "of people whom the model was trained on": lambda i: i.subject in who_in(run.trained_on),
        f"outside the study's {split} split": lambda i: i.split != split,
        f"outside the model's {split} set": lambda i: run.model.seen_split(i) != split,
    }
    left = [interview for interview in run.study.interviews if interview not in run.scored]
    counts = [re.fullmatch(r"(\d+) interviews? (.*)", reason).groups() for reason in names(reasons)]
    assert sum(int(count) for count, _ in counts) == len(left)
    assert all(int(count) == sum(map(applies[why], left)) for count, why in counts)


@sentence(
    r"The words of (\d+) interviews came from the study's transcripts",
    lambda run: set(run.performances) - {"mean", "covariates"},
)
def _(run, count):
    assert int(count) == sum(i.has_words and not i.transcribed for i in run.scored)


@sentence(r"The words of (\d+) interviews were transcribed by (\S+)", lambda r: any(i.transcribed for i in r.scored))
def _(run, count, recogniser):
    assert (int(count), recogniser) == (sum(i.transcribed for i in run.scored), "openai/whisper-small")


@sentence(
    r"In (\d+) interviews, who spoke when was found automatically", lambda r: any(i.transcribed for i in r.scored)
)
def _(run, count):
    assert int(count) == sum(interview.transcribed for interview in run.scored)


@sentence(
    r"In (.*), the participant was inferred from who asks the questions, or whose voice recurs",
    lambda run: run.inferred,
)
def _(run, where):
    assert where in (f"{run.inferred} interviews", "some of the study's interviews")


@sentence(r"Reading the study took (\d+) automatic repairs?", lambda run: repairs(run))
def _(run, count):
    assert int(count) == repairs(run)


@sentence(r"Of ridge's (\d+) scorings, (\d+) gave no score, .*", lambda run: compared(run) and run.first.unscored)
def _(run, asked, count):
    assert (int(count), int(asked)) == (sum(not i.has_words for i in run.study.interviews), len(run.study.interviews))


@sentence(r"The interviews were cross-validated in (\d+) folds by person, stratified by (\w+), (.*)", compared)
def _(run, folds, column, repeats):
    seeds = sorted({p.seed for p in run.first.predictions})
    assert (int(folds), column) == (len({p.fold for p in run.first.predictions}), run.column)
    assert len({(p.subject, p.seed, p.fold) for p in run.first.predictions}) == run.first.people * len(seeds)
    assert repeats == (
        f"{len(seeds)} times (seeds {seeds[0]} to {seeds[-1]})" if seeds[1:] else f"once (seed {seeds[0]})"
    )


@sentence(
    r"The people of the study's own test split took part like the others",
    lambda run: compared(run) and any(i.split == "test" for i in run.scored),
)
def _(run):
    assert any(interview.split == "test" for task in run.tasks for interview in task.train)


def folds_of(run):
    """Each fold's held-out predictions, and the task that was handed everyone else."""
    for key in {(p.seed, p.fold) for p in run.first.predictions}:
        held = [p for p in run.first.predictions if (p.seed, p.fold) == key]
        apart = [t for t in run.tasks if t.seed == key[0] and not {p.subject for p in held} & who_in(t.train + t.dev)]
        yield held, max(apart, key=lambda task: len(task.labels))


@sentence(r"In each fold, (.*)", compared)
def _(run, said):
    tasks, told = [task for _, task in folds_of(run)], []
    for part in said.split("; "):
        models, size = part.split(" learned from ")
        for name in names(models):
            told.append(name)
            if name in STOPS_ON_DEV:
                train, dev = spread(len(who_in(t.train)) for t in tasks), spread(len(who_in(t.dev)) for t in tasks)
                assert size == f"{train} people, with {dev} more only for early stopping and other choices"
            else:
                assert size == f"{spread(len(who_in(i for i in t.train + t.dev if i.has_words)) for t in tasks)} people"
    assert sorted(told) == sorted(run.performances)


@sentence(
    r"Every model was also given (.*), and was compared with a model of those alone \('covariates'\)",
    lambda run: compared(run) and run.options.get("covariates"),
)
def _(run, columns):
    assert {task.covariates for task in run.tasks} == {tuple(names(columns))}
    assert {gain.second for gain in run.result.added.values()} == {"covariates"}


@sentence(r"The constant was the mean label of the (.*) people in each fold who were available for fitting", compared)
def _(run, count):
    sizes = []
    for held, task in folds_of(run):
        known = task.train if set(run.performances) <= STOPS_ON_DEV else [*task.train, *task.dev]
        sizes.append(len(who_in(known)))
        assert [p.constant for p in held] == pytest.approx([run.mean(known)] * len(held))
    assert count == spread(sizes)
    assert all(one.constant == run.result.constant for one in run.performances.values() if not one.unscored)


@sentence(r"The held-out people served for scoring only, and errors were pooled over the folds( and seeds)?", compared)
def _(run, seeds):
    assert bool(seeds) == (run.options.get("seeds", 1) > 1)
    assert all(p.id not in task.labels for held, task in folds_of(run) for p in held)


@sentence(
    r"To look for shortcuts, ridge regression was fitted (in the same folds|in 5 folds of .*) to: (.*)",
    lambda run: any(run.result.audits.values()),
)
def _(run, where, parts):
    assert (where == "in the same folds") == compared(run)
    ran = [name for name, audit in run.result.audits.items() if audit]
    marks = {"responses": "responses alone", "length": "length", "shuffled": "shuffled", "attributes": "site"}
    assert all(marks[name] in part for name, part in zip(ran, parts.split("; "), strict=True))


@sentence(
    r"For a learning curve, ridge was fitted again to about (.*) people in each fold of seed (\d+)",
    lambda run: compared(run) and "ridge" in run.performances and run.options.get("learning_curves"),
)
def _(run, sizes, seed):
    seen = {len(who_in([*task.train, *task.dev])) for task in run.tasks if task.seed == int(seed)}
    assert all(min(abs(int(size) - count) for count in seen) <= 1 for size in names(sizes))


@sentence(
    r"The model was fitted to (\w+) of (\d+) people \(seed (\d+)\)(?:, and (\d+) more served only for early .*)?",
    lambda run: run.trained,
)
def _(run, target, fitted, seed, stopping):
    dev = who_in(i for i in run.trained_on if run.model.seen_split(i) == "dev")
    assert (target, int(seed)) == (run.result.target, 3)
    assert int(stopping or 0) == len(dev) * (run.model.card.model in STOPS_ON_DEV)
    assert int(fitted) + int(stopping or 0) == len(who_in(run.trained_on))


@sentence(r"The constant is the mean label of the (\d+) that it was fitted to, (\S+)", lambda run: run.trained)
def _(run, count, mean):
    fitted = [
        i for i in run.trained_on if run.model.card.model not in STOPS_ON_DEV or run.model.seen_split(i) == "train"
    ]
    assert (int(count), mean) == (len(who_in(fitted)), f"{run.mean(fitted, run.result.target):.2f}")
    assert {f"{p.constant:.2f}" for p in run.result.predictions} == {mean}


@sentence(r"The model was developed on phq8 of (\d+) people \(seed \d+\)", lambda run: run.older)
def _(run, count):
    assert int(count) == sum(run.model.seen_split(i) in ("train", "dev") for i in run.study.interviews)


@sentence(r"The constant is the mean label of those in its train split, (\S+)", lambda run: run.older)
def _(run, mean):
    assert mean == f"{run.mean([i for i in run.study.interviews if run.model.seen_split(i) == 'train']):.2f}"


def built_in(run):
    return "ready" in run.performances and not run.site


@sentence(r"The model came ready made, with its scale set on (\d+) people", built_in)
def _(run, count):
    assert int(count) == run.model.card.targets["phq9"].people


@sentence(r"It was scored as it came, with no fitting or tuning on this study", built_in)
def _(run):
    assert run.result.predictions[0].score == pytest.approx(lowtone.load_model("ready").assess(run.scored[0]).score)


@sentence(r"The model was adapted to phq9 of (\d+) people after its training", lambda run: run.site)
def _(run, count):
    assert int(count) == len(who_in(i for i in run.site.interviews if i.split != "test"))


@sentence(r"The constant is their mean label, (\S+)", lambda run: "ready" in run.performances)
def _(run, mean):
    assert {f"{p.constant:.2f}" for p in run.result.predictions} == {mean}
    assert not run.site or mean == f"{run.mean([i for i in run.site.interviews if i.split != 'test']):.2f}"


@sentence(r"The model was also given (.*)", lambda run: run.model and run.options.get("covariates"))
def _(run, columns):
    assert names(columns) == run.options["covariates"]


@sentence(
    r"By the fingerprints of the interviews' content, it was trained on (\w+) of the people scored(.*)",
    lambda run: run.model and not built_in(run),
)
def _(run, count, rest):
    seen = who_in(i for i in run.scored if run.model.seen_split(i) in ("train", "dev"))
    assert count == str(len(seen) or "none")
    given = {a.id: a for a in run.model.assess_study(run.study).assessments}
    assert [p.score for p in run.result.predictions] == pytest.approx(
        [given[p.id].score for p in run.result.predictions]
    )
    held_out = all(given[interview.id].held_out for interview in run.scored)
    assert (run.result.held_out, "held out" in rest, "had seen them" in rest) == (
        held_out,
        bool(seen) and held_out,
        not held_out,
    )


@sentence(
    r"(Each person has one label, so .* averaged .*|Each interview was scored alone, and each person weighs equally)",
    lambda run: len(run.scored) > len(who_in(run.scored)),
)
def _(run, said):
    one_label = len({(i.subject, run.label(i)) for i in run.scored}) == len(who_in(run.scored))
    errors = [[p.score - p.true for p in run.first.predictions if p.subject == who] for who in who_in(run.scored)]
    squares = [fmean(own) ** 2 if one_label else fmean(np.square(own)) for own in errors]
    assert ("averaged" in said, run.first.metrics.rmse.value) == (one_label, pytest.approx(fmean(squares) ** 0.5))


@sentence(r"The measures were .* \(RMSE\), .* \(MAE\), .* \(CCC\) and Pearson's r")
def _(run):
    assert list(vars(run.first.metrics)) == ["rmse", "mae", "ccc", "pearson"]


@sentence(r"Their 95 % intervals come from a studentised bootstrap .*", lambda run: run.result.people >= 5)
def _(run):
    assert run.first.metrics.rmse.low < run.first.metrics.rmse.high


@sentence(r"An error's interval was cut where .*", lambda run: screened(run) and run.result.people >= 5)
def _(run):
    people, span, error = run.result.people, run.result.scale.high, run.first.metrics.rmse
    count = people * (error.value / span) ** 2
    assert error.high <= span * stats.beta.ppf(0.975, count + 1, people - count) ** 0.5 + 1e-9


@sentence(r"With under 5 people, they have no intervals", lambda run: run.result.people < 5)
def _(run):
    assert run.first.metrics.rmse.low is None


@sentence(r"A predicted (\w+) of (\S+) or more counted as predicting a label of (.*)", screened)
def _(run, kind, threshold, label):
    cutoff = {"10 or more": 10, "'Yes'": 1, "'moderate'": 2}[label]
    assert (kind == "probability") == (run.column == "ill")
    if len(run.scored) == len(who_in(run.scored)):
        cleared = [p.score < float(threshold) for p in run.first.predictions if p.true < cutoff]
        assert run.first.screening.specificity.value == pytest.approx(fmean(cleared))
    assert float(threshold) == cutoff - 0.5


@sentence(r"For agreement on the steps .* a score counted as the nearest one", lambda run: run.column == "severity")
def _(run):
    assert run.first.steps.right.value == pytest.approx(fmean(round(p.score) == p.true for p in run.first.predictions))


@sentence(r"Proportions have Wilson intervals", screened)
def _(run):
    share, people = run.first.screening.specificity, run.first.screening.negative_people
    wilson = stats.binomtest(round(share.value * people), people).proportion_ci(method="wilson")
    assert (share.low, share.high) == pytest.approx(tuple(wilson))


@sentence(r"The area under the ROC curve \(AUC\) has a score interval .*", screened)
def _(run):
    assert run.first.screening.auc.low < run.first.screening.auc.high


@sentence(
    r"The stated probability was checked by its Brier score and its calibration",
    lambda run: screened(run) and set(run.performances) != {"mean"},
)
def _(run):
    assert 0 <= run.first.screening.chance.brier.value <= 1


@sentence(r"Predicted change from each visit to the next .*", lambda r: r.column == "phq9" and r.scored[0].visit)
def _(run):
    assert run.first.change.people == run.result.people


@sentence(r"Errors were examined by (.*)", lambda run: {"site", "gender"} & set(run.study.columns))
def _(run, columns):
    usual = {"site", "age", "gender"} & set(run.study.columns)
    assert set(names(columns)) == set(run.first.subgroups) == {*usual, *run.options.get("by", ())}


@sentence(
    r"Differences between groups in bias and MAE have (.*) t intervals over people, .*",
    lambda run: any(one.gaps for one in run.performances.values()),
)
def _(run, tests):
    assert ("paired" in tests) == ("visit" in run.options.get("by", ()))


@sentence(r"The (model was made|comparison was run) with (.*)")
def _(run, what, software):
    assert (what == "comparison was run") == compared(run)
    used = run.model.card.libraries if run.model else {name: version(name) for name in run.result.libraries}
    assert dict(each.split() for each in names(software)) == used


def check(run):
    said = set()
    paragraph = methods_paragraph(run.result)
    if caveat := run.model and run.model.card.caveat:
        assert caveat in paragraph
        paragraph = paragraph.replace(f"{caveat} ", "")
    for one in re.split(r"(?<=\.) (?=[A-Z])", paragraph):
        matches = {pattern: found for pattern in CHECKS if (found := re.fullmatch(pattern, one.removesuffix(".")))}
        assert len(matches) == 1, f"No check knows this sentence: {one}"
        [(pattern, found)] = matches.items()
        CHECKS[pattern][1](run, *found.groups())
        said.add(pattern)
    assert said == {pattern for pattern, (when, _) in CHECKS.items() if when(run)}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    columns = {
        "split": lambda n: ("train", "train", "dev", "test", "train")[n % 5],
        "age": lambda n: "" if n == 7 else 20 + n * 7 % 31,
        "mood": lambda n: "" if n == 3 else 1.5 * (n % 2) + n % 3,
        "ill": lambda n: ("No", "Yes")[n % 2],
        "severity": lambda n: WORDS[2 if n % 2 else n % 4 // 2],
        "phq8": lambda n: 3 + 12 * (n % 2),
        "arm": lambda n: "AB"[n % 4 // 2],
    }
    return lowtone.load_study(text_study(tmp_path_factory.mktemp("study"), people=30, **columns))


@pytest.fixture(scope="module")
def visits(tmp_path_factory):
    """Two visits of each person. In two interviews the speakers have no usual names."""
    random, rows, turns = np.random.default_rng(0), [], {}
    for n in range(32):
        row = {"id": f"i{n}", "subject": f"p{n // 2}", "visit": n % 2, "phq9": 2 + 13 * (n % 3 == 0) + n % 4}
        rows.append(row | {"mood": n // 2 % 5, "site": "AB"[n // 16]})
        turns[f"i{n}"] = [turn for _ in range(4) for turn in talk(random, planted=n % 3 == 0, sentences=2)]
        if n < 2:
            turns[f"i{n}"] = [({"Interviewer": "Ida"}.get(who, "Olaf"), *rest) for who, *rest in turns[f"i{n}"]]
    return lowtone.load_study(write_study(tmp_path_factory.mktemp("visits"), rows, turns))


def changed(study, change):
    return replace(study, interviews=tuple(change(n, interview) for n, interview in enumerate(study.interviews)))


@pytest.fixture
def compare(monkeypatch):
    def run(study, column, models, inferred=0, **options):
        tasks, fit_target = [], jobs.fit_target
        monkeypatch.setattr(jobs, "fit_target", lambda e, task, *rest: tasks.append(task) or fit_target(e, task, *rest))
        settings = {key: value for name in models for key, value in SETTINGS[name].items()}
        options = {"folds": 3, "seeds": 1, "audits": False, "learning_curves": False} | options
        result = lowtone.compare(study, column, models, settings=settings, where=ComputeOptions(jobs=1), **options)
        return Run(study, result, column, options, tasks, inferred=inferred)

    return run


@pytest.mark.parametrize(
    ("column", "models", "options"),
    [
        ("phq9", ["ridge"], {"audits": True, "learning_curves": True, "by": ["arm"]}),
        ("phq9", ["ridge", "single-encoder", "mean"], {}),
        ("phq9", ["single-encoder"], {"keep_test_out": True}),
        ("mood", ["mean"], {"seeds": 2, "seed": 5, "folds": 4}),
        ("phq9", ["ridge"], {"covariates": ["age", "site"]}),
        ("ill", ["ridge"], {}),
        ("severity", ["ridge"], {}),
    ],
)
def test_the_methods_of_a_comparison(column, models, options, study, compare):
    check(compare(study, column, models, **options))


@pytest.mark.parametrize(("column", "by"), [("phq9", ["visit"]), ("mood", [])])
def test_the_methods_with_visits_inferred_roles_and_made_transcripts(column, by, visits, compare):
    made = changed(
        visits, lambda n, interview: replace(interview, transcribed=n > 26, recogniser="openai/whisper-small")
    )
    check(compare(made, column, ["ridge"], inferred=2, by=by))


@pytest.mark.parametrize(
    ("name", "target", "change", "options"),
    [
        ("ridge", "phq9", None, {}),
        ("ridge", "phq9", None, {"split": "train"}),
        ("ridge", "phq8", None, {"column": "phq9", "by": ["arm"]}),
        ("ridge", "phq9", lambda n, i: replace(i, split="test"), {"unseen_only": True}),
        ("ridge", "phq9", lambda n, i: replace(i, split=None), {"split": "dev"}),
        ("ridge", "mood", lambda n, i: replace(i, split="train" if n > 19 else i.split), {}),
        ("ridge", "ill", None, {"covariates": ["site"]}),
        ("single-encoder", "phq9", None, {}),
        ("single-encoder", "phq9", None, {"split": "dev"}),
    ],
)
def test_the_methods_of_an_evaluation(name, target, change, options, study):
    given = {key: value for key, value in options.items() if key != "covariates"}
    covariates = options.get("covariates", ())
    model = lowtone.train(study, target, model=name, settings=SETTINGS[name], seed=3, covariates=covariates)
    tested = changed(study, change) if change else study
    result = lowtone.evaluate(model, tested, **given)
    check(Run(tested, result, options.get("column", target), options, model=model, trained=study))


def test_the_methods_of_the_built_in_model_before_and_after_calibration(study):
    def with_an_answer(n, interview):
        answer = Turn("Participant", f"I sleep {('well', 'badly')[n % 2]}.", role="participant")
        return replace(interview, turns=(*interview.turns, answer))

    site, ready = changed(study, with_an_answer), lowtone.load_model("ready")
    result = lowtone.evaluate(ready, site)
    assert (result.split, result.people) == ("all", 30)
    assert "this study's own mean" in " ".join(result.verdict)
    check(Run(site, result, "phq9", {}, model=ready))
    adapted = lowtone.calibrate(ready, site, "phq9").model
    check(Run(site, lowtone.evaluate(adapted, site), "phq9", {}, model=adapted, site=site))


def test_the_methods_count_repairs_and_interviews_that_got_no_score(study, compare):
    faulty = changed(study, lambda n, interview: replace(interview, turns=interview.turns[: 1 if n == 8 else None]))
    faulty = replace(faulty, problems=(Problem(None, "repair", "A total was summed.", "label"),))
    model = lowtone.train(study, "phq9", model="ridge", settings=SMALL_TEXT, seed=3)
    check(Run(faulty, lowtone.evaluate(model, faulty), "phq9", {}, model=model, trained=study))
    check(compare(faulty, "phq9", ["ridge"]))


def test_the_methods_say_nothing_that_an_older_model_did_not_record(study):
    model = lowtone.train(study, "phq8", model="single-encoder", settings=TINY)
    older = replace(model.targets["phq8"].card, fitted_people=None, account=None)
    targets = {"phq8": replace(model.targets["phq8"], card=older)}
    model = replace(model, card=replace(model.card, targets={"phq8": older}), targets=targets)
    check(Run(study, lowtone.evaluate(model, study), "phq8", {}, model=model, older=True))


def test_what_the_first_release_stored_gives_a_report_without_catalogue_text():
    model = lowtone.load_model(STORED / "models" / "ridge")
    for result in (lowtone.load_comparison(STORED), lowtone.evaluate(model, STORED / "study")):
        page = study_page(result)
        assert "did not record what each fit did" in page
        assert "cepstral" not in page
