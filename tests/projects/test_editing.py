from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_models import small_settings
from small_project import bring, run, transcript, trial_study

import lowtone
from lowtone import InputError, ReadOptions, Turn, load_study
from lowtone.projects import editing
from lowtone.projects.editing import Line
from lowtone.projects.standing import Standing
from lowtone.readers.studies.corrections import correction_path
from lowtone.study.spans import participant_spans

ID = "P01_baseline"


def correct(study, id_, **lines):
    draft = editing.open_draft(study, study.record(id_))
    changed = [replace(line, **lines.get(f"row{row}", {})) for row, line in enumerate(draft.lines)]
    return editing.save_draft(study, study.record(id_), replace(draft, lines=changed))


def as_commands_read(study, id_, options=None):
    loaded = load_study(study.folder, options or ReadOptions())
    return next(one for one in loaded.interviews if one.id == id_), [p for p in loaded.problems if p.id == id_]


def test_the_commands_read_a_correction_and_the_original_is_kept(project):
    study = trial_study(project, people=2)
    original = (study.source() / f"{ID}.csv").read_bytes()
    correct(study, ID, row1={"text": "=I feel [sighs] fine.", "relevant": True}, row3={"left_out": True})
    bring(project, study)  # a later import keeps it
    interview, problems = as_commands_read(study, ID)
    assert [interview.turns[row].text for row in interview.participant_rows] == ["=I feel fine."]
    assert (interview.turns[1].relevant, len(interview.turns), problems) == (True, 4, [])
    assert participant_spans(interview.turns) == [(2, 9)]
    assert (study.source() / f"{ID}.csv").read_bytes() == original
    lines = editing.open_draft(study, study.record(ID)).lines
    assert (lines[1].text, lines[3].left_out, "Street1x" in lines[3].text) == ("=I feel [sighs] fine.", True, True)
    editing.discard(study, ID)
    assert "hopeless" in as_commands_read(study, ID)[0].turns[1].text


def test_chosen_roles_settle_a_refusal_and_outrank_an_option(project):
    unclear = transcript("It rains.", "It snows.", names=("Kim", "Sam"), question="I see.")
    study = trial_study(project, people=2, more={"P02_week8.csv": unclear})
    assert [one.interview.id for one in Standing(study).troubled] == ["P02_week8"]
    editing.choose_participant(study, study.record("P02_week8"), "Sam")
    run(project, study, "rescore", id_="P02_week8")
    assert Standing(study).troubled == []
    interview, _ = as_commands_read(study, "P02_week8", ReadOptions(participants=("Kim",)))
    assert interview.participant_rows == [1, 3]
    editing.choose_participant(study, study.record(ID), "Interviewer")
    interview, problems = as_commands_read(study, ID)
    assert (interview.participant_rows, problems) == ([0, 2], [])


@pytest.mark.parametrize(
    ("last", "role"),
    [
        ("Unknown,,I want to kill myself.", None),
        (",,I want to kill myself.", None),
        ("Kim,,I am the one who cannot sleep.", None),
        ("A,interviewer,And you?\nB's phone,,I am back.", None),
        ("Kim,,May I ask one too?", "interviewer"),
        ("Kim,interviewer,Thank you.", "interviewer"),
    ],
)
def test_a_correction_gives_no_role_to_a_speaker_who_had_none(project, last, role):
    talk = "A,interviewer,How do you sleep?\nB,participant,I sleep well on most nights.\n" * 3
    study = trial_study(project, people=2, more={"P02_week8.csv": f"speaker,role,text\n{talk}{last}\n"})
    for _ in range(2):
        editing.choose_participant(study, study.record("P02_week8"), "B")
        interview, problems = as_commands_read(study, "P02_week8")
        assert (interview.participant_rows, interview.turns[-1].role) == ([1, 3, 5], role)
        assert [p.severity for p in problems if p.kind == "roles"] == ["warning"] * (role is None)


def test_a_speaker_is_shown_by_their_first_lines_of_some_length():
    said = ["Hello.", "How have you been feeling?", "And how do you sleep at night?", "I had a long drive today. " * 3]
    assert editing.samples([*(Line("A", text) for text in said), Line("B", "No.")]) == {"A": said[1:3], "B": ["No."]}


def test_roles_that_stop_a_training_on_recordings_can_be_settled(project, monkeypatch):
    from lowtone.speech import catalogue, transcription

    heard = (Turn("Speaker 1", "The road was wet.", 0, 2), Turn("Speaker 2", "The sky was grey.", 4, 9))
    monkeypatch.setattr(transcription, "transcribe", lambda *_, **__: transcription.Transcript(heard, 20, "en"))
    monkeypatch.setattr(catalogue.TranscribeOptions, "prepare", lambda _: None)
    study = trial_study(project)
    (study.source() / f"{ID}.csv").unlink()
    bring(project, study)
    with pytest.raises(InputError, match="who the participant is"):
        run(project, study, "train", name="Own", target="phq9", model="ridge", settings=small_settings("ridge"))
    assert [one.interview.id for one in Standing(study).troubled] == [ID]
    editing.choose_participant(study, study.record(ID), "Speaker 2")
    interview, problems = as_commands_read(study, ID)
    assert (interview.participant_rows, problems) == ([1], [])


def test_a_save_never_undoes_another_tabs_or_writes_what_cannot_be_read(project):
    study = trial_study(project, people=2)
    stale = editing.open_draft(study, study.record(ID))
    with pytest.raises(InputError):
        editing.save_draft(study, study.record(ID), replace(stale, lines=[Line("Participant", "Hello.", -5)]))
    correct(study, ID, row1={"text": "First."})
    with pytest.raises(editing.ChangedElsewhere):
        editing.save_draft(study, study.record(ID), stale)
    assert as_commands_read(study, ID)[0].turns[1].text == "First."


def test_a_correction_is_not_used_for_another_transcript(project):
    study = trial_study(project, people=2)
    correct(study, ID, row1={"text": "First."})
    (study.source() / f"{ID}.csv").write_text(transcript("Somebody else speaks."))
    assert [(p.severity, p.kind) for p in as_commands_read(study, ID)[1]] == [("error", "mismatch")]


def test_corrections_follow_their_files_when_a_new_sheet_renames_the_interview(project):
    study = trial_study(project, people=2)
    correct(study, "P02_week8", row1={"text": "First."})
    sheet = project.folder / study.recipe().sheet
    sheet.write_text(sheet.read_text().replace("P02", "P2"))
    bring(project, study)
    assert as_commands_read(study, "P2_week8")[0].turns[1].text == "First."


def test_a_corrected_person_is_still_known_to_the_model(project):
    study = trial_study(project)
    model = lowtone.train(load_study(study.folder), "phq9", model="mean")
    seen = next(
        one for one in load_study(study.folder).interviews if model.seen_split(one) == "train" and not one.audio
    )
    correct(study, seen.id, row1={"text": "Quite other words."})
    assert model.seen_split(as_commands_read(study, seen.id)[0]) == "train"


@given(st.text(min_size=1, max_size=8), st.text(min_size=1, max_size=8))
def test_each_id_has_its_own_file_inside_the_study(tmp_path_factory, one, other):
    study = tmp_path_factory.getbasetemp()
    assert correction_path(study, one).parent == study / "corrections"
    assert not correction_path(study, one).name.startswith(".")
    assert (correction_path(study, one) == correction_path(study, other)) == (one == other)


def test_an_edit_never_passes_off_an_old_correction_as_that_of_a_new_file(project):
    study = trial_study(project, people=2)
    correct(study, ID, row1={"text": "My own words."})
    assert not editing.is_outdated(study, study.record(ID))
    (study.source() / f"{ID}.csv").write_text(transcript("Another interview altogether."))
    bring(project, study)
    with pytest.raises(editing.ChangedElsewhere, match="choose a version"):
        correct(study, ID, row0={"text": "Well?"})
    assert [problem.kind for problem in as_commands_read(study, ID)[1]] == ["mismatch"]
    editing.keep_correction(study, study.record(ID))
    interview, problems = as_commands_read(study, ID)
    assert (interview.turns[1].text, problems) == ("My own words.", [])
