"""Splits by person: nobody is ever on both sides."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lowtone.study.interview import Interview, Split
from lowtone.study.labels import Labels

_THREE_ONE_ONE: tuple[Split, ...] = ("train", "train", "train", "dev", "test")


def deal_folds(interviews: Sequence[Interview], labels: Labels, folds: int, seed: int) -> dict[str, int]:
    """Each person's fold. People are sorted by label, and every run of `folds` people is dealt one to a fold."""
    by_person = defaultdict(list)
    for interview in interviews:
        by_person[interview.subject].append(labels[interview.id])
    random = np.random.default_rng(seed)
    names = sorted(by_person)  # so that the order of the manifest's rows does not matter
    shuffled = [names[index] for index in random.permutation(len(names))]
    people = sorted(shuffled, key=lambda person: sum(by_person[person]) / len(by_person[person]))
    dealt = [int(fold) for _ in range(0, len(people), folds) for fold in random.permutation(folds)]
    return dict(zip(people, dealt, strict=False))


def make_splits(interviews: Sequence[Interview], labels: Labels, seed: int) -> list[Interview]:
    """A seeded, stratified 3:1:1 split where the study has none; else its own, with a dev set if it lacks one."""
    if all(interview.split is None for interview in interviews):
        fold = deal_folds(interviews, labels, len(_THREE_ONE_ONE), seed)
        return [replace(interview, split=_THREE_ONE_ONE[fold[interview.subject]]) for interview in interviews]
    if any(interview.split == "dev" for interview in interviews):
        return list(interviews)
    fold = deal_folds([interview for interview in interviews if interview.split == "train"], labels, 4, seed)
    return [replace(i, split="dev") if i.split == "train" and fold[i.subject] == 0 else i for i in interviews]
