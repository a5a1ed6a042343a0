"""Invented inputs of any size, recombined from the demo study, so that a benchmark needs no data of its own."""

import csv
from functools import cache
from pathlib import Path

import numpy as np

DEMO_STUDY = Path(__file__).parents[1] / "demo_study"


def invented_pairs(count: int, seed: int = 0) -> list[str]:
    """Distinct questions with answers: mostly a few words, sometimes a paragraph, as in interviews."""
    random = np.random.default_rng(seed)
    lengths = np.clip(random.lognormal(2.5, 0.9, count), 2, 90).astype(int)
    return [f"{random.choice(_lines('interviewer'))}\n{invented_sentence(length, random)}" for length in lengths]


def invented_sentence(words: int, random: np.random.Generator) -> str:
    vocabulary = _words()
    starts = random.integers(len(vocabulary), size=-(-words // 4))
    return " ".join([word for start in starts for word in vocabulary[start : start + 4]][:words]) + "."


@cache
def _words() -> list[str]:
    return [word.strip(".,!?") for line in _lines("participant") for word in line.split()]


@cache
def _lines(speaker: str) -> list[str]:
    with (DEMO_STUDY / "turns.csv").open(encoding="utf-8", newline="") as file:
        return [row["text"] for row in csv.DictReader(file) if row["speaker"].lower() == speaker]
