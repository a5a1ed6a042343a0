"""lowtone as it is used in a notebook."""

from dataclasses import replace

import numpy as np
import pandas
import pytest
from planted import FILLERS, PLANTED, SMALL_TEXT, text_study
from sklearn.model_selection import GroupKFold, cross_val_predict

import lowtone
from lowtone import InputError, Interview, ReadOptions, Turn, UsageError
from lowtone.readers.studies.objects import one_interview

SAID = [
    ("Interviewer", "How are you?"),
    ("Participant", PLANTED),
    ("Interviewer", "And then?"),
    ("Participant", FILLERS[0]),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return text_study(tmp_path_factory.mktemp("study"), people=24)


@pytest.fixture(scope="module")
def frames(folder):
    return pandas.read_csv(folder / "manifest.csv"), pandas.read_csv(folder / "turns.csv")


def test_frames_give_the_study_that_their_files_give(folder, frames, monkeypatch):
    manifest, turns = frames
    monkeypatch.chdir(folder)
    study = lowtone.load_study(manifest.set_index("id"), turns=turns)
    assert study.folder is None
    assert [(i.id, i.turns, i.columns) for i in study.usable] == [
        (i.id, i.turns, i.columns) for i in lowtone.load_study(folder).usable
    ]
    with pytest.raises(InputError, match="holds no interviews"):  # not those of the turns.csv that happens to be here
        lowtone.load_study(manifest)
    with pytest.raises(InputError, match="Pass it as `turns`"):
        lowtone.load_study(turns)


def test_pandas_types_are_read_as_they_were_typed():
    manifest = pandas.DataFrame(
        {
            "id": [7.0, 8.0, 9.0],
            "subject": [12345678901234567, 12345678901234568, 1],
            "visit": pandas.to_datetime(["2024-03-01", "2024-04-01", None]),
            "phq9": pandas.array([3, None, 1], dtype="Int64"),
            "ill": [True, False, True],
            "arm": pandas.Categorical(["a", None, "b"]),
            "text": ["Interviewer: How are you?\nParticipant: Tired.", "Fine, thanks.", None],
        }
    )
    study = lowtone.load_study(manifest)
    first, second = study.usable
    assert (first.id, first.subject, first.visit) == ("7", "12345678901234567", "2024-03-01")
    assert [first.columns, second.columns] == [
        {"phq9": "3", "ill": "1", "arm": "a"},
        {"phq9": "", "ill": "0", "arm": ""},
    ]
    assert [(turn.role, turn.text) for turn in first.turns] == [
        ("interviewer", "How are you?"),
        ("participant", "Tired."),
    ]
    assert {problem.id for problem in study.problems if problem.severity == "error"} == {"9"}


@pytest.mark.parametrize(
    "given",
    [
        SAID,
        [Turn(*turn) for turn in SAID],
        [{"speaker": speaker, "text": text} for speaker, text in SAID],
        pandas.DataFrame(SAID, columns=["Speaker", "Text"]),
        Interview("a", "a", [Turn(*turn) for turn in SAID]),
        "\r\n".join(map(": ".join, SAID)),
        list(map(": ".join, SAID)),
    ],
    ids=["pairs", "turns", "dictionaries", "frame", "interview", "text", "lines"],
)
def test_an_interview_in_any_form_has_the_same_turns(given):
    (interview,) = one_interview(given, ReadOptions()).usable
    assert [(turn.role, turn.text) for turn in interview.turns] == [(speaker.lower(), text) for speaker, text in SAID]


@pytest.mark.parametrize(
    "path", ["P07.vtt", "my first long interview with P 07.docx", "data/visit 1", "P07", "a b.pdf"]
)
def test_a_mistyped_path_is_not_taken_for_words(path):
    assert "does not exist" in str(one_interview(path, ReadOptions()).problems[0])


@pytest.mark.parametrize(
    "text", ["I am tired", "Tired.", "我最近总是睡不着", "I feel sad and/or tired all day", "x " * 3000]
)
def test_words_are_not_taken_for_a_path(text):
    assert one_interview(text, ReadOptions()).usable[0].has_words


@pytest.mark.parametrize("given", [7, None, {"text": "a"}, [("a", "b", "c")], [Turn("a", "b"), "c"]])
def test_anything_else_is_a_usage_error(given):
    with pytest.raises(UsageError, match="An interview is"):
        one_interview(given, ReadOptions())


def test_the_estimator_cross_validates_by_person(frames):
    manifest, turns = frames
    texts = turns[turns.speaker == "Participant"].groupby("id").text.agg(" ".join)[manifest.id]
    estimator = lowtone.InterviewRegressor("ridge", scale="phq9", settings=SMALL_TEXT)
    forms = (lowtone.load_study(manifest, turns=turns).usable, texts, pandas.DataFrame({"text": texts.to_numpy()}))
    for form in forms:
        scores = cross_val_predict(estimator, form, manifest.phq9, groups=manifest.subject, cv=GroupKFold(3))
        assert np.corrcoef(scores, manifest.phq9)[0, 1] > 0.8
    with pytest.raises(UsageError, match="one entry for each"):
        estimator.fit(texts, [1, 2])


def test_the_estimator_names_what_is_wrong_with_labels_and_splits(frames):
    manifest, turns = frames
    visits = [replace(i, subject=str(n // 2)) for n, i in enumerate(lowtone.load_study(manifest, turns=turns).usable)]
    estimator = lowtone.InterviewRegressor("mean")
    with pytest.raises(UsageError, match="must hold numbers"):
        estimator.fit(visits, ["Yes"] * len(visits))
    with pytest.warns(UserWarning, match="Split by person"):
        estimator.fit(visits[::2], manifest.phq9[::2]).predict(visits[1::2])
    assert len(estimator.predict(np.array([[PLANTED], [FILLERS[0]]]))) == 2


def test_a_models_folder_serves_as_the_model(folder, tmp_path):
    model = lowtone.train(folder, "phq9", model="mean")
    model.save(tmp_path / "model")
    assert lowtone.evaluate(str(tmp_path / "model"), folder).metrics == lowtone.evaluate(model, folder).metrics
    with pytest.raises(UsageError, match="first argument is a model"):
        lowtone.analyse(lowtone.load_study(folder), model, "site")


def test_frames_go_in_and_come_out(frames):
    manifest, turns = frames
    texts = turns.assign(line=turns.speaker + ": " + turns.text).groupby("id").line.agg("\n".join)
    study = manifest.assign(text=manifest.id.map(texts))
    model = lowtone.train(study, "phq9", model="ridge", settings=SMALL_TEXT)
    table = model.assess_study(study).to_frame()
    assert list(table.id) == list(manifest.id) and list(table.phq9) == list(manifest.phq9)
    assert table.held_out.all() and table.score.corr(table.phq9) > 0.8
    assert model.assess(SAID).score == model.assess("\n".join(map(": ".join, SAID))).score
    assert model.assess(f"{PLANTED} {FILLERS[0]}").score > model.assess(f"{FILLERS[1]} {FILLERS[0]}").score


def test_ordered_categories_give_the_order_of_visits():
    visits = pandas.Categorical(["Birth", "Pregnancy", None], ["Pregnancy", "Birth"], ordered=True)
    study = lowtone.load_study(pandas.DataFrame({"id": list("abc"), "Visit": visits, "text": "I feel well."}))
    assert [(one.visit, one.visit_name) for one in study.interviews] == [("2", "Birth"), ("1", "Pregnancy"), (None, "")]
