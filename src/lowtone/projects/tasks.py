"""What a worker does for each kind of job, by the same calls as the commands. Heavy imports wait inside the tasks."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import lowtone
from lowtone.corpora import import_folder
from lowtone.corpora.writer import NothingMatched
from lowtone.errors import InputError
from lowtone.projects import reading, reports
from lowtone.projects.activity import Activity
from lowtone.projects.arrivals import file_marks, forget_files
from lowtone.projects.editing import transcribed_as
from lowtone.projects.matching import follow_new_ids
from lowtone.projects.project import Project
from lowtone.projects.sound import prepare
from lowtone.projects.standing import Standing
from lowtone.projects.store import PROBLEMS
from lowtone.projects.study import ProjectStudy, delete
from lowtone.projects.wording import in_page_words
from lowtone.readers.files import list_files
from lowtone.readers.studies.corrections import correction_path, write_correction
from lowtone.storage import atomic_file
from lowtone.storage.cache import no_trace
from lowtone.study import Study

_TURNS_TO_WARM_UP = 8


@dataclass(frozen=True)
class Work:
    project: Project
    study: ProjectStudy
    activity: Activity

    def read(self) -> Study:
        given = reading.read(self.study, self.activity)
        reading.check_recordings(self.study, given, self.activity)
        return given

    def score(
        self, given: Study, model: str | None = None, only: Sequence[str] | None = None, *, may_transcribe: bool = True
    ) -> None:
        """By default with the study's own model, if it has one."""
        scorer = self.study.store.scorer()
        if model := model or (scorer.name if scorer else None):
            from lowtone.projects.scoring import score

            score(self.project, self.study, given, model, self.activity, only, may_transcribe=may_transcribe)

    def scored(self) -> Standing:
        self.score(self.read())
        standing = Standing(self.study, whole=True)
        if not standing.scorer:
            raise InputError("The study has no scores yet. Choose a model under Score.")
        return standing

    def transcribed(self) -> Study:
        """With the roles stored, so that those which are not clear can be settled, should they stop the training."""
        from lowtone.projects.recordings import Recordings

        given = self.read()
        recordings = Recordings(self.study, given, ["text"], self.activity)
        if recordings.lacking:
            heard = {record.interview.id for record in self.study.store.records() if record.interview.transcribed}
            unheard = recordings.lacking - heard
            recordings.transcribe([one for one in given.interviews if one.id in unheard])
            recordings.compare()
        return given


def bring(work: Work) -> None:
    project, study, recipe = work.project, work.study, work.study.recipe()
    work.activity.begin("Matching the files")
    root = project.allowed(study.source())
    for path in list_files(root):
        project.allowed(path)  # a link may lead elsewhere
    sheet = project.allowed(recipe.sheet) if recipe.sheet else None
    options = replace(recipe.options, without=list(recipe.removed))
    marks = file_marks(study)  # before the import, which may miss what arrives meanwhile
    try:
        imported = import_folder(root, sheet, study.folder, options, overwrite=True)
    except NothingMatched as refusal:
        if study.manifest:
            raise
        problems = PROBLEMS.dump_python(refusal.problems, mode="json")
        study.store.write_notes(offer=asdict(refusal.offer), unmatched=problems)
        raise InputError("No file has found its row. Under Matches, see why, and say what belongs where.") from None
    follow_new_ids(study)
    assert imported.offer
    offer = forget_files(study, asdict(imported.offer), recipe.removed)
    study.store.write_notes(offer=offer, unmatched=None, files_read=list(marks.values()))


def update(work: Work, model: str | None = None, seen: str = "") -> None:
    """Read what is new, and score it. `seen` only tells one request from another."""
    if work.study.manifest:
        work.score(work.read(), model)


def rescore(work: Work, id_: str, *, whole: bool = False) -> None:
    """After a correction, whose roles are settled. Others are judged with the `whole` study."""
    work.score(reading.read(work.study, work.activity, None if whole else [id_]), only=[id_])


def compare_voices(work: Work) -> None:
    """After a correction, which can settle or unsettle other recordings' roles. What was cancelled is not taken up."""
    work.score(reading.read(work.study, work.activity), may_transcribe=False)


def warm_up(work: Work, id_: str) -> None:
    """Load the model and its encoders while the user still reads, so that the first correction is scored at once."""
    from lowtone.projects.scoring import open_model

    if (
        (scorer := work.study.store.scorer())
        and (record := work.study.store.record(id_))
        and record.interview.has_words
    ):
        opening = replace(record.interview, turns=record.interview.turns[:_TURNS_TO_WARM_UP], audio=())
        with no_trace():  # or the cache would answer, and no encoder be loaded
            open_model(work.project, scorer.name).assess_study(Study((opening,)))


def prepare_sound(work: Work, id_: str, sound: str) -> None:
    """`sound` only tells one request from another."""
    if record := work.study.store.record(id_):
        prepare(work.study, record.interview)


def listen_again(work: Work, id_: str, speakers: int) -> None:
    """Transcribe a recording anew, as that of one or two people. The result is a correction."""
    for record in work.activity.each([work.study.record(id_)], "Transcribing", lambda _: id_):
        made, _ = transcribed_as(record.interview, speakers)
        write_correction(correction_path(work.study.folder, id_), made.turns, record.origin)
        work.study.store.mark_changed(id_)
    rescore(work, id_)
    compare_voices(work)


def train(work: Work, name: str, target: str, adapt: bool = False, **choices: Any) -> None:
    """Train a model, or `adapt` the built-in one, and score the study with it."""
    if not (work.project.models / name).exists():
        given, checkpoints = work.transcribed(), work.study.scratch / "checkpoints"
        work.activity.begin("Training")
        if adapt:
            model = lowtone.calibrate(lowtone.load_model("ready"), given, target, scale=choices.get("scale")).model
        else:
            model = lowtone.train(given, target, checkpoints=checkpoints, **choices)
        model.save(work.project.models / name)
        delete(checkpoints)
    update(work, name)


def evaluate(work: Work, name: str, **choices: Any) -> None:
    from lowtone.evaluation import evaluate
    from lowtone.projects.scoring import open_model
    from lowtone.report import write_study_report

    standing = work.scored()
    assert standing.scorer
    work.activity.begin("Comparing the scores with the sheet")
    result = evaluate(open_model(work.project, standing.scorer.name), work.study.folder, **choices)
    result = replace(result, verdict=in_page_words(result.verdict))
    with reports.writing(standing, name, result.verdict[0]) as path:
        write_study_report(result, path, overwrite=True)


def analyse(work: Work, name: str, **choices: Any) -> None:
    from lowtone.evaluation.trial.run import Question, analyse_predictions
    from lowtone.report.trial_page import write_trial_report

    standing = work.scored()
    assert standing.scorer
    work.activity.begin("Comparing the groups")
    predictions = standing.predictions(list(standing.records.values()))
    result = analyse_predictions(predictions, standing.scorer.card, Question(**choices))
    result = replace(result, notes=in_page_words(result.notes), verdict=in_page_words(result.verdict))
    with reports.writing(standing, name, " ".join(result.verdict[:1])) as path:
        write_trial_report(result, path, overwrite=True)


def export(work: Work, name: str, what: str) -> None:
    """One zip file: of `tables`, of the interviews' `reports`, or of those reports made `anonymous`."""
    from lowtone.exports.folder import export_predictions
    from lowtone.report import write_interview_reports

    standing = work.scored()
    assert standing.scorer
    work.activity.begin("Writing the files")
    predictions, card = standing.predictions(list(standing.records.values())), standing.scorer.card
    folder = work.study.scratch / "export" / "files"
    delete(folder.parent)
    if what == "tables":
        export_predictions(predictions, card, folder, large_workbooks=True)
    else:
        write_interview_reports(predictions.study, predictions.assessments, card, folder, anonymous=what == "anonymous")
    packed = shutil.make_archive(str(folder), "zip", folder)
    with reports.writing(standing, name, "") as path, atomic_file(path, overwrite=True) as draft:
        shutil.move(packed, draft)
    delete(folder.parent)


TASKS: dict[str, Callable[..., None]] = {
    "bring": bring,
    "update": update,
    "rescore": rescore,
    "compare": compare_voices,
    "warm": warm_up,
    "sound": prepare_sound,
    "listen": listen_again,
    "train": train,
    "evaluate": evaluate,
    "analyse": analyse,
    "export": export,
}
