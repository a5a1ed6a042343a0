from dataclasses import replace

import pytest
from small_project import bring, run, transcript, trial_study

from lowtone import load_study
from lowtone.projects import editing, removal
from lowtone.projects.reports import reports_of
from lowtone.projects.standing import Standing
from lowtone.readers.studies.receipts import MADE_TRANSCRIPTS, write_receipt


def holders(project, words):
    files = (path for path in project.folder.rglob("*") if path.is_file())
    return [project.portable(path) for path in files if words.encode() in path.read_bytes()]


def test_all_that_was_made_from_a_person_goes_and_they_do_not_come_back(project):
    study = trial_study(project, more={"P01_baseline.txt": "Interviewer: Well?\nParticipant: In Street1x."})
    run(project, study, "train", name="Plain", target="phq9", model="mean")
    run(project, study, "export", name="reports.zip", what="anonymous")
    run(project, study, "sound", id_="P01_baseline", sound="")
    record = study.record("P01_baseline")
    editing.choose_participant(study, record, "Participant")
    assert reports_of(Standing(study), "reports")[0].is_outdated
    (made := study.folder / MADE_TRANSCRIPTS / "earlier-id.0123456789.csv").parent.mkdir()
    made.write_text("Street1x")
    write_receipt(made, "Street1x", "", record.interview.audio)
    plans = {f"P{n:02}": removal.plan_removal(project, study, f"P{n:02}") for n in range(1, 11)}
    assert sorted(len(plan.models) for plan in plans.values()) == [0] * 2 + [1] * 8

    removal.remove_person(project, study, "P01")
    assert holders(project, "Street1x") == holders(project, "P01_") == []
    assert not [*project.folder.rglob("*.wav"), *project.folder.rglob("*.mp3"), *project.folder.rglob("*.zip")]
    assert study.recipe().removed == {"P01": tuple(plans["P01"].models)}
    assert len(load_study(study.folder).usable) == sum(bool(one.main) for one in Standing(study).outcomes) == 18

    (study.source() / "P01_week8.csv").write_text(transcript("Back in Street1x."))
    bring(project, study)
    assert (holders(project, "Street1x"), len(study.store.records())) == ([], 18)


def test_a_person_leaves_a_study_whose_transcripts_are_one_table(project):
    study = project.example_study()
    run(project, study, "update")
    before = load_study(study.folder)
    removal.remove_person(project, study, "demo01")
    after = load_study(study.folder)
    assert [replace(one, source="") for one in after.interviews] == [
        replace(one, source="") for one in before.interviews[1:]
    ]
    assert (after.problems, list(study.folder.rglob("demo01*"))) == ((), [])


def test_a_removal_that_was_cut_off_is_finished_at_the_next_start(project, monkeypatch):
    study = trial_study(project, people=3)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(removal, "forget_files", lambda *_: 1 / 0)
        removal.remove_person(project, study, "P03")
    removal.finish_removal(project, study)
    assert (holders(project, "Street3x"), study.recipe().removing) == ([], "")


def test_the_plan_lists_every_copy_that_goes_and_paperwork_goes_too(project):
    unused = ["P01_baseline_mother.txt", "P01_notes.txt"]
    study = trial_study(project, people=3, more=dict.fromkeys([*unused, "P02_notes.txt"], "Notes on Street1x."))
    before = {*study.copies.rglob("*")}
    plan = removal.plan_removal(project, study, "P01")
    removal.remove_person(project, study, "P01")
    assert before - {*study.copies.rglob("*")} == {*plan.copies} > {study.source() / name for name in unused}
    assert holders(project, "Street1x") == ["files/Trial/interviews/P02_notes.txt"]
