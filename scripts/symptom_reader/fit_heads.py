"""Fit a small network on a frozen sentence encoder: the reader's second opinion, or the one with which it skims.

python scripts/symptom_reader/fit_heads.py ENCODER FOLDER/frozen.safetensors
python scripts/symptom_reader/fit_heads.py ENCODER FOLDER/skim.safetensors
"""

import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import torch
from examples import Examples
from rows import HERE, Row, read_rows
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional

from lowtone.features.symptoms.reader import FROZEN_OUTPUTS
from lowtone.features.symptoms.skimmer import SKIMMED_OUTPUTS
from lowtone.features.symptoms.wording import plain_words
from lowtone.features.text.encoders import load_encoder, two_layer_vectors
from lowtone.results.assessment import SYMPTOMS

HIDDEN, EPOCHS, BATCH, RATE, SEED = 256, 20, 128, 2e-3, 0
# Added to the vectors, in their own standard deviations, so that rounding and small faults of wording move little.
NOISE = {"skim": 1.5, "frozen": 2.3}

Lesson = list[tuple[str, float, float]]  # a text, the output that it should give, and its weight


def tell(yes: Iterable[str], no: Iterable[str], weight: float = 1) -> Lesson:
    return [(text, 1, weight) for text in yes] + [(text, 0, weight) for text in no]


class Material:
    """The rows that stand alone, also as they come in real transcripts, and the questions."""

    def __init__(self) -> None:
        self.examples = examples = Examples(SEED)
        pick, sample = examples.random.choice, examples.random.sample
        self.rows = [row for row in examples.rows if not row.question]
        self.rows += [Row("talk", examples.rambling()) for _ in range(1500)]
        self.rows += [examples.buried(pick(pick([examples.own, examples.whole, examples.talk]))) for _ in range(1800)]
        self.rows += [examples.joined(*sample(examples.own, 2)) for _ in range(500)]
        self.rows += [replace(row, text=examples.garbled(row.text)) for row in sample(examples.whole, 2000)]
        self.ratings = [examples.ratings.statement() for _ in range(300)]
        self.rated = [examples.ratings.reply() for _ in range(400)]
        self.answers = [row for row in examples.rows if row.question] + self.rated
        self.answers += [
            Row(kind, "", text, {topic: 0} if kind == "own" else {}) for kind, topic, _, text in examples.questions
        ]
        self.asked = sorted({row.question for row in self.answers if row.kind == "own"})
        self.remarks = sorted({row.question for row in self.answers if row.kind == "talk"} - set(self.asked))

    def texts(self, *kinds: str) -> list[str]:
        return [row.text for row in self.rows + self.ratings if row.kind in kinds]

    def risk(self) -> Lesson:
        """Listing a hopeless sentence costs a reader less than listing small talk."""
        return [(row.text, row.risk, 1 if row.risk or row.kind == "talk" else 0.25) for row in self.rows]


def skimming(material: Material) -> dict[str, Lesson]:
    inquiries = sorted({*material.asked, *(row.question for row in material.answers if row.risk)})
    return {
        "bears": tell(material.texts("own") + inquiries, material.texts("talk") + material.remarks),
        "risk": material.risk(),
    }


def second_opinion(material: Material) -> dict[str, Lesson]:
    examples, own = material.examples, [row for row in material.rows if row.kind == "own"]
    replies = {row.text for row in read_rows(HERE / "train" / "answers.txt") + material.rated if row.kind == "own"}
    replies |= {text for _, text in examples.replies}
    talk = material.texts("talk", "idiom") + [row.text for row in material.answers if row.kind == "talk" and row.text]
    statements = [row.text for row in material.rows if len(row.text.split()) > 4]
    topical = [(row.text, row.levels) for row in own + material.ratings if row.levels]
    topical += [
        (row.question, row.levels) for row in material.answers if row.levels and (not row.text or row in material.rated)
    ]
    return {
        "about": tell(material.texts("own"), talk),
        "asks": tell(material.asked, material.remarks + statements[::4]),
        "reply": tell(sorted(replies), statements),
        "level": [(row.text, row.level, 1) for row in own],
        "risk": [(text, wanted, 2 * weight) for text, wanted, weight in material.risk()],
    } | {topic: [(text, topic in levels, 0.5) for text, levels in topical] for topic in SYMPTOMS}


def fit(vectors: Tensor, wanted: Tensor, weights: Tensor, is_level: Tensor, blur: float) -> dict[str, Tensor]:
    torch.manual_seed(SEED)
    centre, spread = vectors.mean(0), vectors.var(0).mean().sqrt()
    vectors, noise = (vectors - centre) / spread, blur * torch.randn(32 * BATCH, len(centre))
    hidden, head = nn.Linear(len(centre), HIDDEN), nn.Linear(HIDDEN, len(is_level))
    optimiser = torch.optim.AdamW([*hidden.parameters(), *head.parameters()], weight_decay=0.5, fused=True)
    batches = [batch for _ in range(EPOCHS) for batch in torch.randperm(len(vectors)).split(BATCH)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, RATE, len(batches), pct_start=0.1, anneal_strategy="linear"
    )
    for batch in batches:
        outputs = head(functional.silu(hidden(vectors[batch] + noise[torch.randint(len(noise), batch.shape)])))
        chances = functional.binary_cross_entropy_with_logits(outputs, wanted[batch], reduction="none")
        optimiser.zero_grad()
        (weights[batch] * torch.where(is_level, (outputs - wanted[batch]) ** 2 / 2, chances)).sum(1).mean().backward()
        optimiser.step()
        schedule.step()
    slopes = (hidden.weight / spread).half()
    tensors = {"hidden.weight": slopes, "hidden.bias": hidden.bias - slopes.float() @ centre}
    return {key: value.detach() for key, value in (tensors | head.state_dict(prefix="head.")).items()}


def main(name: str, path: str) -> None:
    teach, outputs = {"skim": (skimming, SKIMMED_OUTPUTS), "frozen": (second_opinion, FROZEN_OUTPUTS)}[Path(path).stem]
    lessons, places = teach(Material()), {}
    cells = [
        (places.setdefault(plain_words(text, english=True), len(places)), column, wanted, weight)
        for column, output in enumerate(outputs)
        for text, wanted, weight in lessons[output]
    ]
    table = torch.zeros(2, len(places), len(outputs)).numpy()
    for row, column, *values in cells:
        table[:, row, column] = values
    encoder = load_encoder(name)
    vectors = torch.tensor(two_layer_vectors(encoder, list(places)), dtype=torch.float)
    tensors = fit(
        vectors, *torch.tensor(table), torch.tensor([output == "level" for output in outputs]), NOISE[Path(path).stem]
    )
    save_file(tensors, path, {"encoder": name, "revision": encoder.revision})


if __name__ == "__main__":
    main(*sys.argv[1:])
