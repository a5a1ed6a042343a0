"""Audits: how well the label follows from one side of the talk, its length or attributes, or after shuffling."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lowtone.evaluation.folds import Fold
from lowtone.evaluation.intervals import Array
from lowtone.evaluation.metrics import metrics, rmse_difference
from lowtone.evaluation.sample import Sample, paired
from lowtone.evaluation.subgroups import attribute, groups, numbers
from lowtone.readers.audio.held import one_pass
from lowtone.readers.checks.sound import measure_all
from lowtone.results.evaluation import Audit, Performance, Prediction
from lowtone.study import Interview, Role
from lowtone.study.display import listed
from lowtone.study.labels import Labels

AUDITS = ("interviewer", "responses", "length", "attributes", "shuffled")
SHORTCUTS = ("interviewer", "length", "attributes")
PENALTIES = np.logspace(-2, 5, 15)
MOST_CATEGORIES = 200
VISIT_NUMBER = "the visit number"
NOTHING_VARIES = {
    "length": "all interviews are equally long",
    "attributes": "the study has no column for sex, age or site that varies, and --by names none",
}


@dataclass(frozen=True)
class Auditor:
    """Sets an audit's held-out predictions beside the constant and the models."""

    models: Mapping[str, Performance]
    averaged: bool
    span: float

    def audit(self, name: str, sees: str, predictions: Sequence[Prediction]) -> Audit | None:
        """None without predictions. `sees` is what its ridge was given, in words."""
        if not predictions:
            return None
        sample = Sample.of(predictions, averaged=self.averaged, span=self.span)
        difference = rmse_difference(sample, sample.baseline)
        against = {
            model: rmse_difference(*samples)
            for model, result in self.models.items()
            if name != "shuffled"
            and (samples := paired(result.predictions, predictions, averaged=self.averaged, span=self.span))
        }
        unbeaten = [m for m, gap in against.items() if self.models[m].beats_constant and not gap.below_zero]
        return Audit(
            description=f"Ridge on {sees}",
            metrics=metrics(sample),
            difference=difference,
            beats_constant=difference.below_zero,
            shortcut=name != "responses",
            against=against,
            explains=tuple(unbeaten) if name in SHORTCUTS and difference.below_zero else (),
        )

    def without_words(
        self,
        interviews: Sequence[Interview],
        labels: Labels,
        folds: Sequence[Fold],
        columns: Sequence[str],
        scored: Collection[str],
    ) -> dict[str, Audit | None]:
        """The audits of length and of attributes, which need no encoder, on the `scored` interviews."""

        def run(name: str, sees: str, table: Array) -> Audit | None:
            predictions = ridge_on_table(table, interviews, labels, folds)
            return self.audit(name, f"{sees} alone", [p for p in predictions if p.id in scored])

        tables = {column: attribute_table(interviews, column) for column in columns}
        tables[VISIT_NUMBER] = visit_table(interviews)
        alone = {column: audit for column, table in tables.items() if (audit := run("attributes", column, table))}
        together = run("attributes", listed(list(alone)), np.hstack(list(tables.values()))) if alone else None
        return {
            "length": run("length", "the interview's length", length_table(interviews)),
            "attributes": together and replace(together, columns={c: one.difference for c, one in alone.items()}),
        }


def with_dev(fold: Fold) -> Fold:
    """As a model sees it that is fitted on everyone who is not held out."""
    return replace(fold, train=fold.train + fold.dev, dev=())


def one_side(interview: Interview, role: Role) -> Interview:
    """One role's words, presented as the participant's."""
    turns = tuple(replace(turn, role="participant") for turn in interview.turns if turn.role == role and turn.text)
    return replace(interview, turns=turns, audio=())


def shuffled_labels(interviews: Sequence[Interview], labels: Labels, seed: int) -> Labels:
    """Each person gets another's labels, so that a model that recognised people across a split would still gain."""
    own = defaultdict(list)
    for interview in sorted(interviews, key=lambda i: (i.subject, i.visit_order, i.id)):
        own[interview.subject].append(interview.id)
    people = list(own.values())
    donors = [people[index] for index in np.random.default_rng(seed).permutation(len(people))]
    return {
        id_: labels[donor[visit % len(donor)]]
        for ids, donor in zip(people, donors, strict=True)
        for visit, id_ in enumerate(ids)
    }


def length_table(interviews: Sequence[Interview]) -> Array:
    """Rows, words and talking time of each role, and the duration: each plain and as its logarithm."""
    with one_pass():  # so the checks' findings are used, and nothing is decoded again
        facts = measure_all((path, interview.channel) for interview in interviews for path in interview.audio)

    def sizes(interview: Interview) -> list[float]:
        parts = [facts[path, interview.channel] for path in interview.audio]
        lengths = [part.seconds for part in parts if not isinstance(part, str)]
        seconds = sum(lengths) if len(lengths) == len(parts) else 0  # a model of words may have scored it all the same
        found = [seconds or max((turn.end or 0 for turn in interview.turns), default=0)]
        for role in ("participant", "interviewer"):
            turns = [turn for turn in interview.turns if turn.role == role]
            talk = sum(max(t.end - t.start, 0) for t in turns if t.start is not None and t.end is not None)
            found += [len(turns), sum(len(t.text.split()) for t in turns), sum(len(t.text) for t in turns), talk]
        return found

    table = np.array([sizes(interview) for interview in interviews], dtype=float)
    return np.hstack([table, np.log1p(table)])


def attribute_table(interviews: Sequence[Interview], column: str) -> Array:
    """An indicator for each group, and a number's own value too."""
    group = groups(interviews, column)
    common = Counter(group.values()).most_common(MOST_CATEGORIES)
    table: list[Sequence[float]] = [[group[i.id] == value for i in interviews] for value, _ in common]
    if values := numbers({i.id: cell for i in interviews if (cell := attribute(i, column))}):
        middle = float(np.median(list(values.values())))
        table.append([values.get(i.id, middle) for i in interviews])
    return np.array(table, dtype=float).T


def visit_table(interviews: Sequence[Interview]) -> Array:
    """The place among the person's visits, and whether it is the first."""
    visits = defaultdict(set)
    for interview in interviews:
        visits[interview.subject].add(interview.visit_order)
    place = np.array([sorted(visits[i.subject]).index(i.visit_order) for i in interviews], dtype=float)
    return np.column_stack([place, place == 0])


def ridge_on_table(
    table: Array, interviews: Sequence[Interview], labels: Labels, folds: Sequence[Fold]
) -> list[Prediction]:
    """Held-out predictions from one row of `table` for each interview; none where all rows are alike."""
    table = table[:, np.ptp(table, axis=0) > 0]
    row = {interview.id: index for index, interview in enumerate(interviews)}
    by_id = {interview.id: interview for interview in interviews}
    predictions = []
    for fold in folds if table.size else ():
        known = [labels[id_] for id_ in fold.train + fold.dev]
        ridge = make_pipeline(StandardScaler(), RidgeCV(PENALTIES))
        ridge.fit(table[[row[id_] for id_ in fold.train + fold.dev]], known)
        # A straight line may run far past the labels on one very long interview, and hide a real shortcut.
        scores = ridge.predict(table[[row[id_] for id_ in fold.test]]).clip(min(known), max(known))
        constants = with_dev(fold).constant_predictions(by_id, labels)
        predictions += [replace(p, score=score) for p, score in zip(constants, scores.tolist(), strict=True)]
    return predictions
