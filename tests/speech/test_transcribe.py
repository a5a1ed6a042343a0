import shutil
import socket
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from lowtone.readers import ReadOptions, load_inputs
from lowtone.readers.transcripts import read_transcript
from lowtone.speech import complete_transcripts, transcription
from lowtone.speech.activity import RATE
from lowtone.speech.catalogue import TranscribeOptions
from lowtone.speech.files import transcript_path, with_made_turns
from lowtone.speech.transcription import Transcript
from lowtone.study import Interview, Study, Turn

pytestmark = pytest.mark.usefixtures("whisper")
OPTIONS = ReadOptions()
TWO = (Turn("Speaker 1", "Hello.", 0, 1), Turn("Speaker 2", "Good morning.", 1, 2))


@pytest.fixture
def canned(monkeypatch):
    """Every recording gives two rows whose roles cannot be inferred. The list holds the ids transcribed."""
    calls = []

    def transcribe(interview, *_, **__):
        calls.append(interview.id)
        return Transcript(TWO, 2, "en")

    monkeypatch.setattr(transcription, "transcribe", transcribe)
    return calls


@pytest.fixture
def no_whisper(monkeypatch):
    monkeypatch.setattr(transcription, "load_whisper", lambda *_: pytest.fail("no words are needed"))


def agreement(reference, made, key):
    """For each pair of a true and a made value of `key`, the share of the reference's time."""
    shares, total = {}, sum(turn.end - turn.start for turn in reference)
    for true in reference:
        for turn in made:
            pair = getattr(true, key), getattr(turn, key)
            shares[pair] = shares.get(pair, 0) + max(0, min(true.end, turn.end) - max(true.start, turn.start)) / total
    return shares


def right_role(reference, made):
    return sum(share for (true, found), share in agreement(reference, made, "role").items() if true == found)


def complete(interview, need, options=OPTIONS, **settings):
    study = complete_transcripts(Study((interview,)), need, options, **settings)
    return study.interviews[0], [problem.message for problem in study.problems if problem.severity == "error"]


def test_a_batch_gives_tables_with_roles_and_bad_files_do_not_end_it(
    interview, save, tmp_path, lowtone_cli, monkeypatch
):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("the network was used"))
    zeros, empty = save("zeros.wav", np.zeros(30 * RATE)), save("empty.wav", np.zeros(0))
    (broken := tmp_path / "broken.m4a").write_text("no sound")
    status, out, err = lowtone_cli("transcribe", zeros, broken, empty, *interview.audio, "--out", tmp_path / "out")
    assert status == 1 and all(name in err for name in ("zeros.wav has too little speech", "broken.m4a", "empty.wav"))
    assert [path.name for path in (tmp_path / "out").glob("*.csv")] == [f"{interview.id}.csv"]
    assert "Speaker 1  interviewer" in out and "Speaker 2  participant" in out and "language en" in out
    (read,) = load_inputs([*interview.audio, tmp_path / "out"]).usable
    assert right_role(interview.turns, read.turns) > 0.9
    said, heard = ({word for turn in turns for word in turn.text.split()} for turns in (interview.turns, read.turns))
    assert len(said & heard) > 0.6 * len(said)


def test_a_real_call_goes_to_the_right_speakers(pack, tmp_path):
    call = pack("conversations") / "phone_call.wav"
    made, _ = complete(Interview("call", "call", audio=(Path(shutil.copy(call, tmp_path)),)), "words")  # with no RTTM
    shares = agreement(read_transcript(call.with_suffix(".csv")), made.turns, "speaker")
    diane = next(turn.speaker for turn in made.turns if "This is Diane" in turn.text)
    assert sum(share for (true, found), share in shares.items() if (true == "Diane") == (found == diane)) > 0.88


def test_no_words_are_put_in_the_noise_after_speech(sides, save):
    speech = sides["interviewer"][: 3 * RATE]
    path = save("faint.wav", np.concatenate([speech, np.random.default_rng(0).normal(0, 0.002, 40 * RATE)]))
    made, errors = complete(Interview("a", "a", audio=(path,)), "words")
    assert not errors and made.has_words and max(turn.end for turn in made.turns) < 3.5


def test_each_channel_is_a_speaker(interview, sides, save):
    path = save("two.wav", sides["participant"], sides["interviewer"])
    made, _ = complete(Interview("a", "a", audio=(path,)), "words")
    assert {(t.speaker, t.role) for t in made.turns} == {("Channel 1", "participant"), ("Channel 2", "interviewer")}
    assert right_role(interview.turns, made.turns) > 0.9


def test_a_named_channel_gives_roles_without_words(interview, sides, save, no_whisper):
    path = save(
        "two.wav", sides["interviewer"] + sides["participant"] / 3, sides["participant"] + sides["interviewer"] / 3
    )
    made, _ = complete(Interview("a", "a", audio=(path,), channel=1), "speakers")
    assert right_role(interview.turns, made.turns) > 0.9


def test_one_person_is_heard_whole_and_only_once(sides, save, tmp_path, no_whisper, monkeypatch):
    alone = Interview("a", "a", audio=(save("one.wav", sides["participant"]),))
    assert complete(alone, "speakers", keep=tmp_path / "kept") == (alone, [])
    monkeypatch.setattr(transcription, "transcribe", lambda *_, **__: pytest.fail("it was kept"))
    assert complete(alone, "speakers", keep=tmp_path / "kept") == (alone, [])


def test_an_untimed_transcript_keeps_its_rows_and_gains_times(interview, tmp_path):
    untimed = replace(interview, turns=tuple(replace(turn, start=None, end=None) for turn in interview.turns))
    made, _ = complete(untimed, "speakers", keep=tmp_path)
    own, added = made.turns[: len(untimed.turns)], made.turns[len(untimed.turns) :]
    assert own == untimed.turns and not any(turn.text for turn in added) and right_role(interview.turns, added) > 0.9
    assert complete(untimed, "speakers", keep=tmp_path)[0] == made


def test_known_times_decide_whose_the_words_are(interview):
    other = {"participant": "interviewer", "interviewer": "participant"}
    rows = tuple(replace(turn, text="", role=other[turn.role]) for turn in interview.turns)
    made, _ = complete(replace(interview, turns=rows), "words")
    assert right_role(rows, made.turns) > 0.9
    assert any(turn.text.endswith("?") for turn in made.turns if turn.role == "participant")


def test_another_tool_can_say_who_spoke_when(interview, tmp_path, monkeypatch):
    monkeypatch.setattr(transcription, "load_voice_encoder", lambda *_: pytest.fail("the voices are given"))
    names = {"interviewer": "SPEAKER_01", "participant": "SPEAKER_00"}
    answer = interview.turns[-1]
    spoken = [*((t.start, t.end, names[t.role]) for t in interview.turns), (answer.start, answer.end, "SPEAKER_01")]
    lines = (f"SPEAKER x 1 {start} {end - start} <NA> <NA> {name} <NA> <NA>\n" for start, end, name in spoken)
    (tmp_path / "times.rttm").write_text("".join(lines))
    (tmp_path / "manifest.csv").write_text(f"id,audio,rttm\na,{interview.audio[0]},times.rttm\n")
    study = complete_transcripts(load_inputs([tmp_path]), "words", OPTIONS)
    (made,) = study.usable
    assert {(t.speaker, t.role) for t in made.turns} == {*zip(names.values(), names, strict=True), ("Unknown", None)}
    assert right_role(interview.turns[:-1], made.turns) > 0.9 and made.recogniser == "openai/whisper-base"
    both_at_once = made.turns[-1]
    assert both_at_once.role is None and any(both_at_once.text[:20] in problem.message for problem in study.problems)


def test_the_options_reach_a_transcript_that_is_made_for_scoring(interview, tmp_path, monkeypatch):
    used = []
    monkeypatch.setattr(transcription, "transcribe", lambda _, how, **__: used.append(how) or Transcript(TWO, 2, "de"))
    for options in (ReadOptions(language="de", speakers=3), ReadOptions(language="de", speakers=3), OPTIONS):
        complete(replace(interview, turns=()), "words", options, keep=tmp_path)
    assert [(how.language, how.speakers) for how in used] == [("de", 3), (None, None)]


def test_unclear_roles_are_refused_until_the_user_decides(interview, tmp_path, canned):
    bare = replace(interview, turns=())
    _, (error,) = complete(bare, "words", keep=tmp_path)
    (kept,) = tmp_path.glob("*.csv")
    assert "not clear who the participant is" in error and str(kept) in error
    assert complete(bare, "words", ReadOptions(["speaker 1"]), keep=tmp_path)[0].participant_rows == [0]
    assert any("--participant gives" in e for e in complete(bare, "words", ReadOptions(["Ann"]), keep=tmp_path)[1])
    kept.write_text(kept.read_text().replace("Speaker 2,,", "Speaker 2,participant,"))
    made, errors = complete(bare, "words", keep=tmp_path)
    assert made.participant_rows == [1] and not errors and len(canned) == 1


def test_one_voice_full_of_questions_is_not_scored():
    turns = tuple(Turn("Speaker 1", ("How do you sleep?", "Badly.")[n % 2], n, n + 1) for n in range(16))
    made, (problem,) = with_made_turns(Interview("a", "a"), turns, OPTIONS, None)
    assert problem.severity == "error" and not made.has_words
    assert with_made_turns(Interview("a", "a"), turns, ReadOptions(["Speaker 1"]), None)[0].has_words


def test_speech_that_got_hardly_any_words_is_pointed_out():
    rows = (Turn("Speaker 1", "I have not slept well since the spring.", 0, 9), Turn("Speaker 1", "That.", 70, 93))
    assert not with_made_turns(Interview("a", "a"), rows[:1], OPTIONS, None)[1]
    made, (problem,) = with_made_turns(Interview("a", "a"), rows, OPTIONS, None)
    assert made.has_words and problem.severity == "warning" and "23 s" in problem.message and "1:10" in problem.message


def test_a_changed_recording_is_transcribed_again(save, tmp_path, canned):
    for level in (0, 0, 0.1):
        complete(Interview("a", "a", audio=(save("a.wav", np.full(RATE, level)),)), "words", keep=tmp_path)
    assert len(canned) == 2


def test_a_run_that_was_cut_off_goes_on_and_replaces_nothing(save, tmp_path, canned, lowtone_cli):
    first, second, out = save("in/a.wav", np.zeros(RATE)), save("in/b.wav", np.zeros(RATE)), tmp_path / "out"
    assert lowtone_cli("transcribe", first, "--out", out)[0] == 0
    (out / "a.csv").write_text("corrected")
    assert lowtone_cli("transcribe", second.parent, "--out", out)[0] == 0 and canned == ["a", "b"]
    status, _, err = lowtone_cli("transcribe", save("other/a.wav", np.ones(RATE) / 2), "--out", out)
    assert status == 1 and "--overwrite" in err and (out / "a.csv").read_text() == "corrected"
    assert lowtone_cli("transcribe", first, "--out", out, "--overwrite", "--participant", "Speaker 2")[0] == 0
    assert [turn.role for turn in read_transcript(out / "a.csv")] == ["interviewer", "participant"]


@pytest.mark.parametrize(
    ("option", "value", "named"),
    [("--language", "klingon", "de, el"), ("--whisper", "huge", "tiny"), ("--speakers", "5", "1 to 4")],
)
def test_a_wrong_option_lists_the_choices(interview, tmp_path, lowtone_cli, option, value, named):
    status, _, err = lowtone_cli("transcribe", *interview.audio, "--out", tmp_path / "out", option, value)
    assert status == 2 and named in err and not (tmp_path / "out").exists()


def test_no_id_leads_out_of_the_folder(tmp_path):
    names = ("../up", "/root", "a/../../b", "..", "C:\\x", "1.10", "1.1")
    paths = {transcript_path(tmp_path, name).resolve() for name in names}
    assert len(paths) == len(names) and all(path.is_relative_to(tmp_path) for path in paths)


def test_a_name_holds_for_one_run_and_is_not_kept(interview, tmp_path, canned):
    bare = replace(interview, turns=())
    assert complete(bare, "words", ReadOptions(["Speaker 1"]), keep=tmp_path)[0].participant_rows == [0]
    assert complete(replace(bare, participant="Speaker 2"), "words", keep=tmp_path)[0].participant_rows == [1]
    assert "not clear who the participant is" in complete(bare, "words", keep=tmp_path)[1][0] and len(canned) == 1


def test_a_second_run_warns_as_the_first_did_and_one_role_can_be_corrected(interview, tmp_path, monkeypatch):
    turns = tuple(
        Turn(f"Speaker {n % 2 + 1}", ("How do you sleep?", "I sleep badly.")[n % 2], n, n + 1) for n in range(6)
    )
    monkeypatch.setattr(transcription, "transcribe", lambda *_, **__: Transcript(turns, 6, "en", ("In\ndoubt.",)))
    bare = replace(interview, turns=())
    first, second = (complete_transcripts(Study((bare,)), "words", OPTIONS, keep=tmp_path) for _ in range(2))
    assert first == second and {problem.kind for problem in second.problems} == {"roles-inferred", "transcription"}
    (kept,) = tmp_path.glob("*.csv")
    kept.write_text(kept.read_text().replace("participant", "interviewer", 1))
    assert complete(bare, "words", keep=tmp_path)[0].participant_rows == [3, 5]


def test_somebody_else_at_the_participants_microphone_is_not_scored(readers, save):
    parts = [(readers["A"], 0, 5), (readers["p"], 0, 25), (readers["s"], 0, 8), (readers["p"], 25, 50)]
    sound = np.concatenate([np.pad(sound[a * RATE : b * RATE], (0, RATE)) for sound, a, b in parts])
    asks = np.arange(len(sound)) < 6 * RATE
    interview = Interview("a", "a", audio=(save("a.wav", sound * asks, sound * ~asks),), channel=1)
    turns = transcription.transcribe(interview, TranscribeOptions(), need_words=False).turns
    found = {(t.speaker, t.role, 32 < (t.start + t.end) / 2 < 40) for t in turns}
    assert found == {("Channel 1", "interviewer", False), ("Channel 2", "participant", False), ("Unknown", None, True)}
