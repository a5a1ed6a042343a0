"""The workbench gives a study of recordings the roles, refusals and scores of `predict`. Only the words are made up."""

from collections import Counter
from itertools import count

import numpy as np
import pytest
import soundfile
from small_project import ANSWERS, bring, run

from lowtone import load_model, load_study
from lowtone.projects import editing, removal, worker
from lowtone.projects.activity import Activity, Cancelled
from lowtone.projects.project import Project
from lowtone.projects.standing import Standing
from lowtone.speech import transcription
from lowtone.speech.activity import RATE
from lowtone.speech.diarization.voices import VoiceEncoder
from lowtone.speech.transcription import Transcript
from lowtone.study import Turn

ASKED = ["How have you been?", "How do you sleep?", "What do you enjoy?"]
SECONDS = 3  # of a row


class Clinic:
    """Interviewer A talks with one person after another, and is always `Speaker 1`."""

    def __init__(self, folder, readers):
        self.project = Project(folder)
        self.study = self.project.new_study("Clinic")
        self.study.source().mkdir(parents=True)
        self.readers, self.rows, self.transcribed, self.voices_heard = readers, {}, Counter(), 0
        self.cancel_at = None

    def record(self, person, *, asks):
        """`asks` is the speaker who puts the questions. With 0, nobody does."""
        said = [ASKED if asks == speaker else ANSWERS[speaker - 1 :] for speaker in (1, 2)]
        sounds = self.readers["A"][len(self.rows) * 3 * SECONDS * RATE :], self.readers[person]
        rows = [(n, speaker) for n in range(3) for speaker in (0, 1)]
        sound = np.concatenate([sounds[speaker][n * SECONDS * RATE :][: SECONDS * RATE] for n, speaker in rows])
        soundfile.write(self.study.source() / f"{person}.wav", sound, RATE)
        self.rows[person] = tuple(
            Turn(f"Speaker {speaker + 1}", said[speaker][n], at, at + SECONDS)
            for (n, speaker), at in zip(rows, count(0, SECONDS), strict=False)
        )

    def transcribe(self, interview, *_, **__):
        if interview.id == self.cancel_at:
            raise Cancelled
        self.transcribed[interview.id] += 1
        return Transcript(self.rows[interview.id], 6 * SECONDS, "en")

    def scored(self):
        """Who is scored in each interview that has a score."""
        outcomes = (one for one in Standing(self.study, whole=True).outcomes if one.main)
        return {
            one.interview.id: one.interview.turns[one.interview.participant_rows[0]].speaker[-1] for one in outcomes
        }

    def as_predicted(self):
        """The same, having checked everything against the command's call."""
        standing = Standing(self.study, whole=True)
        shown = standing.predictions(list(standing.records.values()))
        heard, predicted = self.voices_heard, load_model("ready").assess_study(load_study(self.study.folder))
        self.voices_heard = heard
        assert not standing.waiting
        assert [one.turns for one in shown.study.interviews] == [one.turns for one in predicted.study.interviews]
        assert set(map(str, shown.problems)) == set(map(str, predicted.problems))
        scores = ({one.id: one.score for one in each.assessments} for each in (shown, predicted))
        assert next(scores) == pytest.approx(next(scores), abs=0.01)
        return self.scored()


@pytest.fixture
def clinic(tmp_path, readers, whisper, monkeypatch):
    clinic, hear = Clinic(tmp_path / "project", readers), VoiceEncoder.hear

    def counted(*arguments):
        clinic.voices_heard += 1
        return hear(*arguments)

    monkeypatch.setattr(transcription, "transcribe", clinic.transcribe)
    monkeypatch.setattr(VoiceEncoder, "hear", counted)
    monkeypatch.setenv("LOWTONE_CACHE", str(tmp_path / "cache"))
    return clinic


def test_later_recordings_settle_earlier_ones_and_nobody_is_heard_twice(clinic):
    clinic.record("p", asks=0)
    bring(clinic.project, clinic.study, "ready")
    assert clinic.as_predicted() == {}
    for person in "qrs":
        clinic.record(person, asks=1)
        bring(clinic.project, clinic.study)
    assert clinic.as_predicted() == dict.fromkeys("pqrs", "2")
    assert (set(clinic.transcribed.values()), clinic.voices_heard) == ({1}, 8)


def test_later_recordings_take_away_a_score_of_the_interviewer(clinic):
    clinic.record("s", asks=2)
    bring(clinic.project, clinic.study, "ready")
    assert clinic.scored() == {"s": "1"}
    for person in "pqr":
        clinic.record(person, asks=1)
    bring(clinic.project, clinic.study)
    assert clinic.as_predicted() == dict.fromkeys("pqr", "2")


def test_a_correction_bears_on_the_others_until_it_is_discarded(clinic):
    for person in "pqr":
        clinic.record(person, asks=0)
    bring(clinic.project, clinic.study, "ready")
    editing.choose_participant(clinic.study, clinic.study.record("p"), "Speaker 1")
    run(clinic.project, clinic.study, "rescore", id_="p")
    assert clinic.scored()["p"] == "1"
    run(clinic.project, clinic.study, "compare")
    assert clinic.as_predicted() == {"p": "1"}
    editing.discard(clinic.study, "p")
    run(clinic.project, clinic.study, "rescore", id_="p", whole=True)
    run(clinic.project, clinic.study, "compare")
    assert clinic.as_predicted() == dict.fromkeys("pqr", "2")
    assert clinic.voices_heard == 6


def test_after_cancel_no_guess_is_scored_and_the_work_goes_on(clinic):
    for person in "pqrs":
        clinic.record(person, asks=2 if person == "p" else 1)
    clinic.cancel_at = "r"
    with pytest.raises(Cancelled):
        bring(clinic.project, clinic.study, "ready")
    run(clinic.project, clinic.study, "compare")
    assert clinic.scored() == {} and clinic.study.record("q").interview.has_words
    clinic.cancel_at = None
    run(clinic.project, clinic.study, "update")
    assert clinic.as_predicted() == dict.fromkeys("qrs", "2")
    assert set(clinic.transcribed.values()) == {1}


def test_each_file_is_named_and_its_voices_go_with_the_person(clinic, tmp_path, monkeypatch):
    activity, shown = Activity(), []

    def transcribe(*arguments, **options):
        shown.append(activity.progress())
        return clinic.transcribe(*arguments, **options)

    def work(kind, **options):
        assert not worker.run(clinic.project.folder, {"study": "Clinic", "kind": kind, "options": options}, activity)

    monkeypatch.setattr(transcription, "transcribe", transcribe)
    for person in "pqrs":
        clinic.record(person, asks=0)
    work("bring")
    work("update", model="ready")
    assert [(one.file, one.done) for one in shown] == list(zip("pqrs", (0, 0.25, 0.5, 0.75), strict=True))
    assert len(clinic.scored()) == 4
    caches = list(tmp_path.rglob("lowtone-cache/*"))
    for person in "pq":
        removal.remove_person(clinic.project, clinic.study, person)
    assert caches and not any(path.exists() for path in caches)
    assert Standing(clinic.study).needs_reading
    work("update")
    assert clinic.as_predicted() == {}
