import json
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from lowtone.readers import load_inputs, load_study
from lowtone.readers.checks import check_study, check_with_durations, sound

TALK = "Interviewer: How are you?\nParticipant: Tired.\n"


def test_turns_outside_the_audio_are_clipped_or_left_out_and_reported(write, record, messages):
    turns = write("a.csv", "start,end,speaker,text\n1,5,Participant,a\n9.5,12,Participant,b\n14,15,Participant,c\n")
    study = check_study(load_inputs([turns, record("a.wav", seconds=10)]))
    assert [(t.start, t.end, t.text) for t in study.usable[0].turns] == [(1, 5, "a"), (9.5, 10, "b"), (None, None, "c")]
    assert "turn 2 (9.5-12 s), clipped" in messages(study, "repair")
    assert "turn 3 (14-15 s), left out" in messages(study, "warning")
    assert check_study(study) == study


def test_a_transcript_wholly_outside_its_audio_is_refused(write, record, messages):
    turns = write("a.csv", "start,end,speaker,text\n0,3,Interviewer,a\n14,15,Participant,b\n")
    assert "none of the participant's turns" in messages(check_study(load_inputs([turns, record("a.wav")])))


def test_faults_of_recordings_are_named_and_the_batch_goes_on(write, record, tmp_path, messages):
    record("empty.wav", np.zeros(0)), record("zeros.wav", np.zeros(30 * 16000)), write("broken.wav", "text")
    record("good.wav", seconds=5), record("short.wav", seconds=1)
    record("loud.wav", np.clip(3 * np.sin(np.arange(80000) / 9), -1, 1))
    record("sparse.wav", np.concatenate([0.1 * np.sin(np.arange(64000) / 9), np.zeros(50 * 16000)]))
    study = check_study(load_inputs([tmp_path]))
    assert [interview.id for interview in study.usable] == ["good", "loud", "short", "sparse"]
    for fault in ("empty.wav: too little speech", "zeros.wav: too little speech", "broken.wav cannot be decoded"):
        assert fault in messages(study)
    for fault in ("loud.wav is clipped", "short.wav: too little speech", "sparse.wav: mostly silence"):
        assert fault in messages(study, "warning")
    assert "good" not in {problem.id for problem in study.problems}


def test_workers_find_what_one_process_finds(record, write, tmp_path, monkeypatch):
    record("a.flac"), record("b.flac", seed=1, seconds=1), write("c.flac", "text")
    alone = check_with_durations(load_inputs([tmp_path]))
    monkeypatch.setattr(sound, "_WORTH_WORKERS_BYTES", 0)
    assert check_with_durations(load_inputs([tmp_path])) == alone


def test_one_recording_under_two_ids(write, record, messages):
    samples, _ = soundfile.read(record("a.wav", seconds=20), dtype="int16")
    record("b.flac", samples), record("c.ogg", samples / 50000), record("d.wav", seconds=20, seed=1)
    study = load_study(write("manifest.csv", "id,audio,phq9\na,a.wav,1\nb,b.flac,2\nc,c.ogg,3\nd,d.wav,4\n"))
    checked = check_study(study, ["phq9"])
    assert "b.flac is the same recording as that of a" in messages(checked)
    assert "c.ogg sounds like the same recording" in messages(checked, "warning")
    assert [problem.id for problem in checked.problems] == ["b", "c"]
    assert len(check_study(study).usable) == 4  # scoring a copy harms nothing


def test_one_transcript_under_two_ids(write, tmp_path, messages):
    for name in "ab":
        write(f"{name}.txt", "Participant: " + "I slept badly again. " * 20)
    assert "the same as in a" in messages(check_study(load_inputs([tmp_path])), "warning")


def test_a_person_in_two_splits_is_refused_by_name(write, messages):
    write("a.txt", TALK)
    manifest = "id,subject,transcript,split{}\na,Ann,a.txt,train{}\nb,ann,a.txt,test{}\n"
    study = check_study(load_study(write("manifest.csv", manifest.format("", "", ""))))
    assert "The person Ann is in two splits: train" in messages(study)
    official = manifest.format(",official_split,speaker_in_train", ",train,1", ",test,1")
    assert "two splits" in messages(check_study(load_study(write("manifest.csv", official))), "warning")


@pytest.mark.parametrize(
    ("manifest", "stops"),
    [
        ("id,transcript,phq9\nP07_v1,a.txt,1\nP07_v2,a.txt,2\n", True),
        ("id,transcript,phq9\nx,ben.txt,1\ny,ben.txt,2\nz,a.txt,3\n", True),
        ("id,participant,transcript,phq9\nx,P07,a.txt,1\ny,P07,a.txt,2\nz,P08,a.txt,3\n", True),
        ("id,audio,phq9\nx,P07_pre.wav,1\ny,P07_post.wav,2\n", True),
        ("id,visit,transcript,phq9\nw,1,a.txt,1\nx,2,a.txt,1\ny,1,a.txt,2\nz,2,a.txt,3\n", True),
        ("id,subject,transcript,phq9\nP07_v1,,a.txt,1\nP07_v2,P07,a.txt,2\n", True),
        ("id,subject,transcript,phq9\nP07_v1,P07_v1,a.txt,1\nP07_v2,P07_v2,a.txt,2\n", False),
        ("id,Participant_ID,transcript,phq9\nP07_v1,7,a.txt,1\nP07_v2,7,a.txt,2\n", False),
        ("id,transcript,phq9\nP07,a.txt,1\nP08,a.txt,2\n", False),
    ],
)
def test_training_stops_for_repeat_visits_with_no_subject(write, record, messages, manifest, stops):
    write("a.txt", TALK), write("ben.txt", TALK.replace("Participant", "Ben Hall"))
    record("P07_pre.wav"), record("P07_post.wav", seed=1)
    study = load_study(write("manifest.csv", manifest))
    assert ("subject column" in messages(check_study(study, ["phq9"]))) == stops
    assert not messages(check_study(study))


def test_bad_labels_are_all_listed_and_a_blank_one_is_left_out(write, messages):
    write("a.txt", TALK)
    study = load_study(write("manifest.csv", "id,transcript,PHQ-9\na,a.txt,28\nb,a.txt,high\nc,a.txt,\nd,a.txt,27\n"))
    checked = check_study(study, ["phq9"])
    assert [(p.id, p.severity) for p in checked.problems] == [("a", "error"), ("b", "error"), ("c", "warning")]
    assert "row 2" not in messages(check_study(study, ["phq9"], scale="0-30"))


@pytest.mark.parametrize("tracks", [True, False])
def test_a_sample_rate_that_tracks_the_label(write, record, messages, tracks):
    rows = []
    for n in range(12):
        record(f"{n}.wav", seed=n, rate=8000 if (n < 6 if tracks else n % 2) else 16000)
        rows.append(f"p{n},{n}.wav,{2 * n}")
    study = check_study(load_study(write("manifest.csv", "\n".join(["id,audio,phq9", *rows]))))
    assert ("sample rate tracks phq9" in messages(study, "warning")) == tracks


def test_json_shows_every_turn_even_with_no_roles(write, record, lowtone_cli):
    write("a.txt", TALK), write("b.txt", "[0:01] Anna: Go on.\n[0:02] Ben: Fine."), record("a.wav")
    manifest = write("manifest.csv", "id,audio,transcript,phq9,site\n007,a.wav,a.txt,7.5,03\nb,,b.txt,,NaN\n")
    status, out, err = lowtone_cli("check", manifest, "--json")
    first, second = (document := json.loads(out))["interviews"]
    assert (status, first["id"], first["seconds"], first["labels"]) == (1, "007", 4, {"phq9": 7.5, "site": "03"})
    assert second["labels"] == {"phq9": None, "site": "NaN"}
    assert second["turns"][1] == {"speaker": "Ben", "role": None, "text": "Fine.", "start": 2, "end": None}
    assert [(p["id"], p["severity"]) for p in document["problems"]] == [("b", "error"), ("b", "warning")]
    assert "not clear who the participant is" in err
    assert lowtone_cli("check", manifest, "--participant", "Ben")[0] == 0


def test_the_summary_for_people(write, lowtone_cli):
    write("a.txt", TALK)
    manifest = write("manifest.csv", "id,transcript,phq9,split\na,a.txt,4,train\nb,a.txt,8,train\nc,a.txt,5,test\n")
    status, out, _ = lowtone_cli("check", manifest.parent)
    assert status == 0
    assert "mean 6.0 (4 to 8), n=2" in out
    assert out.endswith("No problems.\n")
    assert "Tired." in lowtone_cli("check", manifest.parent / "a.txt")[1]
    assert lowtone_cli("check", manifest, "--target", "bdi")[0] == 2
    assert lowtone_cli("check", manifest.parent / "gone")[0] == 1


def test_check_never_imports_torch_and_reading_text_imports_little(write, record):
    script = (
        "import sys; from lowtone.readers import load_inputs; load_inputs(sys.argv[1:2])\n"
        "assert not {'numpy', 'av', 'openpyxl'} & set(sys.modules)\n"
        "from lowtone.cli import app; app(['check', *sys.argv[1:]], standalone_mode=False)\n"
        "assert not {'torch', 'pandas', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, write("a.txt", TALK), record("a.flac")], check=True)


def test_faint_sound_is_called_faint_and_not_missing(record, messages):
    study = check_study(load_inputs([record("a.wav", 0.0005 * np.sin(np.arange(80000) / 9))]))
    assert "very faint" in messages(study, "warning") and "too little" not in messages(study, "warning")
