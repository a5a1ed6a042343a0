"""Each recording is two readers of speechocean762, and no recording shares a sentence with another."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest

from lowtone.readers import ReadOptions, load_inputs
from lowtone.speech import complete_transcripts, transcription
from lowtone.speech.activity import RATE
from lowtone.speech.diarization.recurring import roles_by_voice
from lowtone.speech.transcription import Transcript
from lowtone.study import Interview, Turn

SECONDS = 10


@pytest.fixture
def study(readers, save):
    def make(pairs, *, subjects=None, told=()):
        """A pair is an interviewer and a participant. `told` are the positions of those whose roles are known."""
        heard, interviews = defaultdict(int), []
        for number, pair in enumerate(pairs):
            roles = dict(zip(pair, ("interviewer", "participant"), strict=True)) if number in told else {}
            order, sounds = pair[:: (-1) ** number], []
            for name in order:
                sounds.append(readers[name][heard[name] : heard[name] + SECONDS * RATE])
                heard[name] += SECONDS * RATE
            turns = [
                Turn(f"Voice {ord(name)}", "Well.", n * SECONDS, (n + 1) * SECONDS, roles.get(name))
                for n, name in enumerate(order)
            ]
            audio, subject = (
                save(f"{number}.wav", np.concatenate(sounds)),
                subjects[number] if subjects else str(number),
            )
            interviews.append(Interview(str(number), subject, tuple(turns), (audio,), subject_given=bool(subjects)))
        return interviews

    return make


def participant(interview):
    return "".join(chr(int(turn.speaker.split()[1])) for turn in interview.turns if turn.role == "participant")


def participants(interviews, *named):
    decided = [interview for interview, _ in roles_by_voice(interviews, (), ReadOptions(named))]
    return {i.id: participant(i) for i in decided}


def test_the_voice_that_recurs_is_the_interviewer(study):
    interviews = study(["Ap", "Aq", "Ar", "As"])
    assert participants(interviews) == dict(zip("0123", "pqrs", strict=True))
    _, (note,) = next(roles_by_voice(interviews, (), ReadOptions()))
    assert note.kind == "roles-inferred" and "Voice 112 is taken as the participant" in note.message
    assert not participants(interviews, "Voice 113")


def test_fewer_recordings_do_where_subjects_or_some_roles_are_known(study):
    assert not participants(study(["Ap", "Aq", "Ar"]))
    assert participants(study(["Ap", "Aq", "Ar"], subjects="pqr")) == dict(zip("012", "pqr", strict=True))
    assert participants(study(["Ap", "Aq", "Ar"], told=[0])) == {"1": "q", "2": "r"}


def test_a_second_interviewer_who_is_heard_once_settles_nothing(study):
    assert participants(study(["Ap", "Aq", "Ar", "Bs"], subjects="pqrs")) == dict(zip("012", "pqr", strict=True))


@pytest.mark.parametrize(
    ("pairs", "known"),
    [
        (["Ap", "Bp", "qp", "rp"], {"subjects": "pppp"}),
        (["Ap", "Bp", "qp", "rp"], {"told": [0]}),
        (["Ap", "Ap", "Ap", "Bp"], {}),
        (["AB", "BA", "AB", "BA"], {"told": [0, 2]}),
    ],
)
def test_a_participant_who_comes_again_is_not_the_interviewer(study, pairs, known):
    assert not participants(study(pairs, **known))


def test_commands_use_it_and_keep_nothing_but_transcripts(study, tmp_path, lowtone_cli, monkeypatch, whisper):
    interviews = {interview.id: interview for interview in study(["Ap", "Aq", "Ar", "As"])}
    monkeypatch.setattr(transcription, "transcribe", lambda i, *_, **__: Transcript(interviews[i.id].turns, 20, "en"))
    recordings = [interview.audio[0] for interview in interviews.values()]
    assert lowtone_cli("transcribe", *recordings, "--out", tmp_path / "out")[0] == 0
    written = load_inputs([*recordings, tmp_path / "out"])
    made = complete_transcripts(load_inputs(recordings), "speakers", ReadOptions(), keep=tmp_path / "kept")
    for each in (written, made):
        assert list(map(participant, each.usable)) == list("pqrs")
    assert any("the voice that recurs" in problem.message for problem in made.problems)
    assert all(path.stat().st_size < 600 for path in (tmp_path / "kept").rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("pairs", "subjects", "guessed", "refused"),
    [
        (["Ap", "Aq", "Ar", "sA"], "pqrs", "0123", ["3"]),
        (["Ap", "Aq", "Ar", "sA"], "pqrs", "012", []),
        (["Ap", "Aq", "Ar", "sA"], "pppp", "0123", []),
        (["AB", "AB", "AB", "BA"], "pqrs", "0123", []),
    ],
)
def test_the_studys_interviewer_is_not_scored_on_a_guess(study, pairs, subjects, guessed, refused):
    changed = list(roles_by_voice(study(pairs, subjects=subjects, told=range(4)), (), ReadOptions(), set(guessed)))
    assert [i.id for i, _ in changed] == refused
    assert all(problem.severity == "error" and not i.participant_rows for i, (problem,) in changed)


def test_a_written_transcript_does_not_lead_back_to_that_guess(study, tmp_path, lowtone_cli, monkeypatch, whisper):
    interviews = {interview.id: interview for interview in study(["Ap", "Aq", "Ar", "sA"], told=range(4))}
    words = {"interviewer": "How did you sleep? How are you?", "participant": "I slept badly. I am tired."}

    def transcribe(interview, *_, **__):
        rows = interviews[interview.id].turns
        return Transcript(tuple(replace(row, text=words[row.role], role=None) for row in rows for _ in "12"), 20, "en")

    monkeypatch.setattr(transcription, "transcribe", transcribe)
    inputs = [*(interview.audio[0] for interview in interviews.values()), tmp_path / "out"]
    assert lowtone_cli("transcribe", *inputs[:-1], "--out", inputs[-1])[0] == 0
    assert [interview.id for interview in load_inputs(inputs).usable] == ["0", "1", "2"]
    assert participant(load_inputs(inputs, ReadOptions(("Voice 115",))).usable[-1]) == "ss"
