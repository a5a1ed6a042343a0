"""Large encoders read only what can matter, and nothing is read twice."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pytest
from small_models import demo_study

import lowtone
from lowtone.features.symptoms import readings
from lowtone.features.symptoms.reader import ENGLISH, load_reader
from lowtone.features.text.encoders import Encoder
from lowtone.features.text.questions import ScriptedQuestions
from lowtone.study import Interview, Study, Turn

SKIMMER, LARGE = "sentence-transformers/all-MiniLM-L6-v2", "sentence-transformers/all-mpnet-base-v2"
ILL = ["I feel hopeless every single day.", "I have been a little low at times.", "I am happy and I sleep well."]
CHAT = ["The ferry leaves from the north pier.", "They repainted the library in green."]
ROWS = Path(__file__).parents[2] / "scripts" / "symptom_reader" / "dev"


def person(number, answers, questions=(), **columns):
    asked = [*questions, *["And then?"] * len(answers)]
    pairs = zip(asked, answers, strict=False)
    turns = [(Turn("I", q, role="interviewer"), Turn("P", said, role="participant")) for q, said in pairs]
    turns = tuple(turn for pair in turns for turn in pair)
    return Interview(f"p{number}", f"p{number}", turns, columns={name: str(value) for name, value in columns.items()})


def study(questions=()):
    return Study(
        tuple(
            person(
                n,
                [ILL[n % 3], CHAT[n % 2], f"The bus is number {n}."],
                questions,
                phq9=20 - 9 * (n % 3),
                gad7=15 - 7 * (n % 3) + n % 2,
                miles=10 * (n % 2),
            )
            for n in range(24)
        )
    )


@pytest.fixture
def embedded(monkeypatch):
    """The texts that each encoder was asked for."""
    texts, embed = defaultdict(set), Encoder.embed

    def spy(encoder, some, **options):
        texts[encoder.name] |= set(some)
        return embed(encoder, some, **options)

    monkeypatch.setattr(Encoder, "embed", spy)
    return texts


def test_only_the_small_encoder_reads_small_talk_where_the_label_follows_the_symptoms(embedded, tmp_path):
    model = lowtone.train(study(), "phq9")
    model.save(tmp_path / "model")
    new = person(99, [ILL[0], *CHAT])
    assert lowtone.load_model(tmp_path / "model").assess(new).score == pytest.approx(model.assess(new).score, abs=1e-4)
    assert model.assess(new).score > 15
    assert {name for name, texts in embedded.items() if any("ferry" in "".join(text) for text in texts)} == {SKIMMER}
    assert "i feel hopeless every single day" in embedded[LARGE]
    assert set(embedded) == set(load_reader(ENGLISH).encoders)


def test_a_label_that_lies_in_the_small_talk_has_all_of_it_read(embedded):
    model = lowtone.train(study(), ["miles", "phq9"], settings={"text_encoders": [LARGE]})
    assert "the ferry leaves from the north pier" in embedded[LARGE]
    ferry, library = (model.assess(person(99, [ILL[1], chat, "The bus is number 4."]), "miles") for chat in CHAT)
    assert library.score - ferry.score > 6


def test_targets_and_the_review_list_share_one_reading(monkeypatch):
    split, learned = [], []
    split_sentences, learn = readings.split_sentences, ScriptedQuestions.learn
    monkeypatch.setattr(readings, "split_sentences", lambda *given: split.append(1) or split_sentences(*given))
    monkeypatch.setattr(ScriptedQuestions, "learn", lambda *given: learned.append(1) or learn(*given))
    scripted = study(["How has your mood been?", "What have you been up to?"])
    scripted = Study(
        tuple(replace(one, split="train" if n % 4 else "dev") for n, one in enumerate(scripted.interviews))
    )
    settings = {"text_encoders": [SKIMMER]}
    both = lowtone.train(scripted, ["phq9", "gad7"], settings=settings)
    assert (len(split), len(learned)) == (24, 1)
    new = demo_study().interviews[0].turns
    scores = both.assess_study(Study((Interview("new", "new", new),))).assessments
    assert len(split) == 25
    alone = lowtone.train(scripted, "gad7", settings=settings).assess(Interview("new", "new", new))
    assert scores[1].score == pytest.approx(alone.score, abs=1e-6)


def test_skimming_drops_no_statement_of_risk_that_the_whole_reader_lists():
    rows = [line.split("|") for line in (ROWS / "risk.txt").read_text(encoding="utf-8").splitlines() if line.strip()]
    texts, questions = [row[4] for row in rows], [row[3] for row in rows]
    skimming, whole = load_reader(ENGLISH), load_reader(ENGLISH)
    whole.skimmer = None
    listed = whole.read(texts, questions).to_review
    assert listed.sum() > 150
    assert skimming.read(texts, questions).to_review.tolist() == listed.tolist()
