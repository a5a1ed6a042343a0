import pytest

from lowtone.errors import InputError, UsageError
from lowtone.readers import ReadOptions, load_inputs, load_study

TALK = "Interviewer: How are you?\nParticipant: Tired.\n"
ITEMS = "0,1,2,3,0,1,2,3"


def test_a_manifest_with_every_column(write, record, tmp_path):
    audio = [record("Audio/007 a.wav"), record("Audio/007 b.wav")]
    write("t.txt", "Anna: Go on.\nBen: Fine.")
    manifest = (
        "ID;Subject;Visit;Audio;Transcript;Participant;Channel;Split;PHQ-9\n"
        "007;P1;31.01.2024;audio\\007 a.WAV|Audio/007 b.wav;t.txt;ben;right;Validation;7,5\n"
        "1.10;p1;01.02.2024;Audio/007*.wav;;;;dev;\n"
    )
    study = load_study(write("Manifest.CSV", manifest).parent)
    first, second = study.interviews
    assert (study.problems, study.folder) == ((), tmp_path)
    assert (first.id, first.subject, first.visit, first.split, first.channel) == ("007", "P1", "2024-01-31", "dev", 1)
    assert (first.columns, first.participant_rows) == ({"PHQ-9": "7.5"}, [1])
    assert (second.id, second.subject) == ("1.10", "P1")
    assert list(first.audio) == list(second.audio) == audio


def test_ids_are_matched_as_text_and_the_unmatched_listed_on_both_sides(write, messages):
    write("turns.csv", "id,speaker,text\n007,Participant,a\n1.10,Participant,b\n8,Participant,c\n")
    study = load_study(write("manifest.csv", "id,phq9\n007,1\n1.10,2\n008,3\n"))
    assert [(i.id, i.turns[0].text) for i in study.usable] == [("007", "a"), ("1.10", "b")]
    assert "008: " in messages(study)
    assert "the manifest lacks: 8" in messages(study, "warning")


def test_a_transcript_with_no_interviewer_keeps_its_rows(write):
    (interview,) = load_inputs([write("a.csv", "speaker,text,relevant\nBen,One.,1\nBen,Two.,0\n")]).usable
    assert [(turn.role, turn.relevant) for turn in interview.turns] == [("participant", True), ("participant", False)]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b,gone.txt,,train", "row 3: there is no file 'gone.txt'"),
        ("b,https://example.invalid/b.txt,,train", "row 3: 'https://example.invalid/b.txt' is an address"),
        (f"b,{'x' * 5000},,train", "row 3: there is no file"),
        ("b,empty.txt,,train", "empty.txt is an empty transcript"),
        ("b,laughs.txt,,train", "row 3: no participant speech is left"),
        ("b,,,train", "row 3: it names no recording or transcript"),
        ("b,a.txt,middle,train", "row 3: channel is 'middle'"),
        ("b,a.txt,,holdout", "row 3: split is 'holdout'"),
        (",a.txt,,train", "row 3 has no id"),
        ("b,a.txt,,train\nb,a.txt,,train", "row 4 repeats the id"),
    ],
)
def test_a_bad_row_is_named_and_the_rest_is_read(write, messages, row, cause):
    write("a.txt", TALK), write("empty.txt", ""), write("laughs.txt", "Interviewer: Well?\nParticipant: <laughter>")
    study = load_study(write("manifest.csv", f"id,transcript,channel,split\na,a.txt,,train\n{row}\nc,a.txt,,test\n"))
    assert cause in messages(study)
    assert [interview.id for interview in study.usable] == ["a", "c"]


def test_a_bad_row_of_turns_refuses_only_its_interview(write, messages):
    write("turns.csv", "id,speaker,text,start\na,Ben,Fine.,0\nb,Ben,Fine.,soon\n")
    study = load_study(write("manifest.csv", "id\na\nb\n"))
    assert [interview.id for interview in study.usable] == ["a"]
    assert "turns.csv, row 3" in messages(study)


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [("name,audio\na,a.wav\n", "no column 'id'"), ("id,phq9\na,1\n", "no turns.csv"), ("id,audio\n", "no rows")],
)
def test_a_manifest_that_cannot_be_used(write, manifest, cause):
    with pytest.raises(InputError, match=cause):
        load_study(write("manifest.csv", manifest))


def test_a_redcap_export_gets_its_total(write, messages):
    write("a.txt", TALK)
    header = "record_id,transcript," + ",".join(f"phq9_{n}" for n in range(1, 10)) + ",phq9_complete"
    study = load_study(write("manifest.csv", f"{header}\n1,a.txt,{ITEMS},1,2\n2,a.txt,{ITEMS},-99,2\n"))
    assert [interview.columns["phq9"] for interview in study.usable] == ["13", ""]
    assert "row 3: phq9_9 is '-99'" in messages(study, "warning")


@pytest.mark.parametrize("total", ["", ",PHQ total"])
def test_the_ninth_item_is_not_taken_for_the_total(write, total):
    write("a.txt", TALK)
    header = "id,transcript," + ",".join(f"PHQ{n}" for n in range(1, 10)) + total
    study = load_study(write("manifest.csv", f"{header}\n1,a.txt,{ITEMS},1{total and ',13'}\n"))
    assert study.interviews[0].columns[study.column("PHQ9")] == "13"


def test_a_folder_is_paired_by_stem(write, record, tmp_path, messages):
    for name in ("audio/007.wav", "audio/1.10.wav", "audio/1.10.flac", "zoom/GMT1_Recording.wav", "P1/talk.wav"):
        record(name)
    for name in ("text/007.txt", "zoom/GMT1_Recording.transcript.txt", "P2/talk.txt", "README.txt", "text/._007.txt"):
        write(name, TALK)
    write("scores.csv", "id,phq9\n007,3\n")
    study = load_inputs([tmp_path])
    assert {i.id: ([path.suffix for path in i.audio], len(i.turns)) for i in study.usable} == {
        "007": ([".wav"], 2),
        "1.10": ([".wav"], 0),
        "GMT1_Recording": ([".wav"], 2),
        "P1/talk": ([".wav"], 0),
        "P2/talk": ([], 2),
    }
    assert not messages(study)
    assert "scores.csv is not read" in messages(study, "warning")


def test_what_a_folder_passes_over_is_told(write, tmp_path, messages):
    for name in ("P1.txt", "chat.txt", "P2.md", "README.md"):
        write(name, TALK)
    study = load_inputs([tmp_path])
    assert [one.id for one in study.interviews] == ["P1"] and len(study.problems) == 2
    assert all(f"{name} is not read" in messages(study, "warning") for name in ("chat.txt", "P2.md"))


def test_published_textgrids_with_a_file_for_each_speaker(pack):
    study = load_inputs([pack("primock57") / "textgrid"])
    assert (len(study.usable), study.problems) == (4, ())
    assert [(turn.role, turn.text) for turn in study.usable[0].turns[:2]] == [
        ("interviewer", "Hello. Good afternoon."),
        ("participant", "Hiya."),
    ]


def test_one_bad_file_never_ends_a_batch(write, tmp_path):
    bad = [write("b.docx", "x"), write("c.xlsx", "x"), write("d.xyz", "x"), write("e.json", "{"), tmp_path / "gone.txt"]
    (tmp_path / "nothing").mkdir()
    study = load_inputs([*bad, tmp_path / "nothing", write("a.txt", TALK)])
    assert [interview.id for interview in study.usable] == ["a"]
    assert [problem.severity for problem in study.problems] == ["error"] * 6


def test_a_participant_who_is_in_no_transcript_is_a_slip(write, messages):
    clear, unclear = write("a.txt", "Anna: Do you?\nBen: I do.\n" * 3), write("b.txt", "Anna: Go on.\nCy: Fine.\n")
    assert len(load_inputs([clear, unclear], ReadOptions(participants=("Cy",))).usable) == 2
    assert "No speaker has the name" in messages(load_inputs([clear], ReadOptions(participants=("Bne",))))


def test_options_from_the_command_line():
    assert [ReadOptions.from_cli(None, None, name, None).channel for name in ("Left", "2", None)] == [0, 1, None]
    for channel, encoding in (("0", None), (None, "klingon"), (None, "hex")):
        with pytest.raises(UsageError):
            ReadOptions.from_cli(None, None, channel, encoding)


def test_inferred_roles_are_noted_once_and_checked_against_the_other_interviews(write, tmp_path, messages):
    for name in ("Ann", "Ben", "Cy", "Di"):
        write(f"{name}.txt", f"Dr Ito: Why?\n{name}: Work.\n" * 3)
    write("Ed.txt", "Ed: Why?\nDr Ito: Work.\n" * 3)
    study = load_inputs([tmp_path])
    assert [interview.id for interview in study.usable] == ["Ann", "Ben", "Cy", "Di"]
    assert [(problem.id, problem.severity) for problem in study.problems] == [(None, "warning"), ("Ed", "error")]
    assert "Dr Ito (4)" in messages(study, "warning")
    assert not any("Ito" in problem.message.splitlines()[0] for problem in study.problems)


def test_linked_folders_are_entered_once(write, tmp_path):
    write("elsewhere/a.txt", TALK), write("study/b.txt", TALK)
    (tmp_path / "study/linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "study")
    assert [interview.id for interview in load_inputs([tmp_path / "study"]).usable] == ["b", "a"]


def test_zoom_files_take_their_folders_name(write, record, tmp_path):
    record("P43/GMT20240708-140000_Recording.wav"), write("P43/GMT20240708-140000_Recording.transcript.txt", TALK)
    record("P44/audio1234567.wav"), write("P44/video1234567.mp4", "")
    assert [i.id for i in load_inputs([tmp_path]).usable] == ["P43/GMT20240708-140000_Recording", "P44/audio1234567"]
    assert [i.id for i in load_inputs([tmp_path / "P44"]).usable] == ["audio1234567"]
