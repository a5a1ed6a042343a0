"""What every model promises."""

import json
import shutil
from dataclasses import replace

import pytest
import torch
from small_models import DEMO, UNSEEN, demo_model, demo_study, small_settings

import lowtone
from lowtone.models.registry import MODELS
from lowtone.study import Interview, Study
from lowtone.training.device import choose_device, product_dtype

CASES = {name: (name, {}) for name in MODELS} | {"speech-ridge": ("ridge", {"modality": "speech"})}


@pytest.fixture(scope="module", params=CASES.values(), ids=CASES)
def model(request):
    name, changes = request.param
    return demo_model(name, **changes)


def test_evidence_adds_up_and_is_in_order(model):
    assessment = model.assess(UNSEEN)
    total = assessment.baseline + sum(item.contribution for item in assessment.evidence)
    assert assessment.score == pytest.approx(min(max(total, 0), 24), abs=1e-6)
    assert sum(item.weight for item in assessment.evidence) == pytest.approx(1)
    starts = [item.start for item in assessment.evidence]
    assert starts == sorted(starts)
    assert 0 <= assessment.interval[0] <= assessment.score <= assessment.interval[1] <= 24
    assert assessment.band in assessment.interval_bands
    assert (assessment.cutoff_chance > 0.5) == (assessment.score > 9.5) or abs(assessment.score - 9.5) < 3
    document = json.loads(json.dumps(assessment.to_json(), allow_nan=False))
    assert {"id", "target", "score", "interval", "band", "baseline", "evidence"} <= document.keys()
    assert document["evidence"][0].keys() >= {"modality", "text", "start", "end", "turns", "weight", "contribution"}


def test_a_moved_folder_gives_the_same_scores_and_holds_nothing_of_the_study(model, tmp_path):
    model.save(tmp_path / "first")
    moved = shutil.move(tmp_path / "first", tmp_path / "moved")
    assert lowtone.load_model(moved).assess(UNSEEN).score == pytest.approx(model.assess(UNSEEN).score, abs=1e-5)
    stored = b"".join(file.read_bytes() for file in moved.iterdir()).lower()
    secrets = {turn.text for interview in demo_study().interviews for turn in interview.turns if len(turn.text) > 8}
    secrets |= {interview.id for interview in demo_study().interviews} | {str(DEMO), str(tmp_path), "exhausted"}
    assert [secret for secret in secrets if secret.lower().encode() in stored] == []


def test_a_score_does_not_depend_on_its_batch_and_an_empty_interview_does_not_end_one(model):
    some = demo_study().interviews[:3]
    together = model.assess_study(Study((*some, Interview("nothing", "nothing"))))
    assert together.assessments[1].score == pytest.approx(model.assess(some[1]).score, abs=1e-3)
    assert [problem.id for problem in together.problems if problem.severity == "error"] == ["nothing"]


@pytest.mark.parametrize("name", ["auto", "ridge", "single-encoder-mhim", "dual-encoder"])
def test_training_repeats_and_ignores_test_labels_and_row_order(name):
    changed = [
        replace(interview, columns={"phq8": "0"}) if interview.split == "test" else interview
        for interview in reversed(demo_study().interviews)
    ]
    again = lowtone.train(Study(tuple(changed)), "phq8", model=name, settings=small_settings(name))
    assert again.assess(UNSEEN).score == pytest.approx(demo_model(name).assess(UNSEEN).score, abs=1e-5)


@pytest.mark.parametrize("precision", ["", "int8"], ids=["bfloat16", "int8"])
@pytest.mark.parametrize("name", ["auto", "dual-encoder-mhim"])  # Paper A always scores in float32
def test_short_numbers_move_no_score_by_one_per_cent_of_the_scale(name, precision, tmp_path, monkeypatch):
    monkeypatch.setenv("LOWTONE_PRECISION", precision)
    if product_dtype(choose_device()) != (torch.int8 if precision else torch.bfloat16):
        pytest.skip("this computer has no such products")
    study = Study(tuple(interview for interview in demo_study().interviews if interview.split == "test")[:4])
    demo_model(name).save(tmp_path / "model")

    def scores(precision):
        monkeypatch.setenv("LOWTONE_PRECISION", precision)
        return [each.score for each in lowtone.load_model(tmp_path / "model").assess_study(study).assessments]

    fast, exact = scores(precision), scores("float32")
    assert fast != exact
    assert len(exact) == 4
    assert fast == pytest.approx(exact, abs=0.24)
