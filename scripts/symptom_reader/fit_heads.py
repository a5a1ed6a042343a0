"""Fit linear heads on a frozen sentence encoder: the reader's second opinion, or those with which it skims.

python scripts/symptom_reader/fit_heads.py ENCODER FOLDER/frozen.safetensors
python scripts/symptom_reader/fit_heads.py ENCODER FOLDER/skim.safetensors
"""

import sys
from pathlib import Path

import numpy as np
from rows import HERE, Examples, fields, read_rows
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression, Ridge

from lowtone.features.symptoms.reader import FROZEN_OUTPUTS
from lowtone.features.symptoms.skimmer import SKIMMED_OUTPUTS
from lowtone.features.symptoms.wording import plain_words
from lowtone.features.text.encoders import Encoder, load_encoder, two_layer_vectors
from lowtone.results.assessment import SYMPTOMS


def vectors(encoder: Encoder, texts: list[str]) -> np.ndarray:
    return two_layer_vectors(encoder, [plain_words(text, english=True) for text in texts])


def tell(encoder: Encoder, yes: list[str], no: list[str], freedom: float, weights: list[float] | None = None):
    labels = [1] * len(yes) + [0] * len(no)
    model = LogisticRegression(C=freedom, max_iter=500).fit(vectors(encoder, yes + no), labels, weights)
    return np.append(model.coef_, model.intercept_)


def means(encoder: Encoder, examples: Examples) -> np.ndarray:
    """Talk of a means or a plan lies far from other statements of risk, and close to everyday talk."""
    rows = fields(HERE / "means.txt")
    plans, alike = ([text for label, text in rows if label == wanted] for wanted in "10")
    others = [row.text for row in examples.rows if not (row.risk or row.question)]
    return tell(encoder, plans, alike + others, 10, [8.0] * len(plans) + [8.0] * len(alike) + [1.0] * len(others))


def skimming(encoder: Encoder, examples: Examples) -> list[np.ndarray]:
    """Each head sets what it looks for against small talk alone."""
    rows, questions = examples.rows, examples.questions
    own = [row.text for row in rows if not row.question and (row.kind == "own" or row.risk)]
    risky = [row.text for row in rows if not row.question and row.risk]
    asked = {row.question for row in rows if row.kind == "own" or row.risk} | {q[3] for q in questions if q[0] == "own"}
    remarks = {row.question for row in rows if row.kind == "talk"} | {q[3] for q in questions if q[0] == "talk"}
    talk = [row.text for row in rows if row.kind == "talk" and not row.risk] + sorted(remarks - asked)
    talk += [examples.rambling() for _ in range(1500)]
    heads = {
        "bears": tell(encoder, own + sorted(asked - {""}), talk, 4),
        "risk": tell(encoder, risky, talk, 4),
        "means": means(encoder, examples),
    }
    return [heads[key] for key in SKIMMED_OUTPUTS]


def second_opinion(encoder: Encoder, examples: Examples) -> list[np.ndarray]:
    alone = [row for row in examples.rows if not row.question]
    own = [row for row in alone if row.kind == "own"]
    talk = [row.text for row in examples.rows if row.kind == "talk" or (row.kind == "idiom" and not row.question)]
    answers = [row for row in examples.rows if row.question and row.kind == "own"]
    asked = {row.question for row in answers} | {row[3] for row in examples.questions if row[0] == "own"}
    remarks = {row.question for row in examples.rows if row.question and row.kind == "talk"} - asked
    remarks |= {row[3] for row in examples.questions if row[0] == "talk"} | {row.text for row in alone[::3]}
    replies = {row.text for row in read_rows(HERE / "train" / "answers.txt") if row.kind == "own"} | {
        row[1] for row in examples.replies
    }
    level = Ridge(2).fit(vectors(encoder, [row.text for row in own]), [max(row.levels.values()) for row in own])
    risky, safe = [row.text for row in alone if row.risk], [row for row in alone if not row.risk]
    # Listing a hopeless sentence costs a reader less than listing small talk.
    costs, rambling = [1.0 if row.kind == "talk" else 0.25 for row in safe], [examples.rambling() for _ in range(1200)]
    of_risk = read_rows(HERE / "train" / "risk.txt")
    heads = {
        "about": tell(encoder, [row.text for row in own], talk, 2),
        "asks": tell(encoder, sorted(asked), sorted(remarks), 8),
        "reply": tell(encoder, sorted(replies), [row.text for row in examples.whole], 8),
        "means": means(encoder, examples),
        "level": np.append(level.coef_, level.intercept_),
        "risk": tell(
            encoder,
            risky,
            [row.text for row in safe] + rambling,
            10,
            [1.0] * len(risky) + costs + [1.0] * len(rambling),
        ),
    }
    # Oblique statements of risk are many and vague, and would draw every vague sentence to the topic of death.
    plain = [row for row in own if "death" not in row.levels or row not in of_risk]
    for topic in SYMPTOMS:
        heads[topic] = tell(
            encoder, *([row.text for row in plain if (topic in row.levels) == has] for has in (True, False)), 5
        )
    return [heads[key] for key in FROZEN_OUTPUTS]


def main(name: str, path: str) -> None:
    encoder = load_encoder(name)
    rows = np.float32({"skim": skimming, "frozen": second_opinion}[Path(path).stem](encoder, Examples(0)))
    tensors = {"head.weight": rows[:, :-1].copy(), "head.bias": rows[:, -1].copy()}
    save_file(tensors, path, {"encoder": name, "revision": encoder.revision})


if __name__ == "__main__":
    main(*sys.argv[1:])
