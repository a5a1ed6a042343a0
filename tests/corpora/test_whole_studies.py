"""From files as they arrive to results, with the demo study's speech. The model needs no download."""

import csv
import json
import re
import shlex
from pathlib import Path

from corpora.miniatures import daic_transcript, lay_out, vtt, workbook, zipped

from lowtone.readers import load_study
from lowtone.study.demo import DEMO_STUDY

DEMO = DEMO_STUDY
QUICK_MODEL = ["--model", "ridge", "--set", "modality=speech"]


def test_daic_woz_goes_from_zip_files_to_an_evaluated_model_in_three_commands(tmp_path, lowtone_cli):
    delivered, labels = {}, {"train": [], "dev": [], "test": []}
    # These ids have no known defect, which the import would repair.
    for person, interview in enumerate(load_study(DEMO).interviews, 500):
        rows = [(t.start, t.end, t.speaker.replace("Interviewer", "Ellie"), t.text.lower()) for t in interview.turns]
        delivered[f"{person}_P.zip"] = zipped(
            {f"{person}_AUDIO.ogg": interview.audio[0].read_bytes(), f"{person}_TRANSCRIPT.csv": daic_transcript(rows)}
        )
        labels[interview.split].append(f"{person},{interview.columns['phq8']}\n")
    for split in ("train", "dev"):
        delivered[f"{split}_split_Depression_AVEC2017.csv"] = "Participant_ID,PHQ8_Score\n" + "".join(labels[split])
    delivered["full_test_split.csv"] = "Participant_ID,PHQ_Score\n" + "".join(labels["test"])
    root, study, model = lay_out(tmp_path / "daic", delivered), tmp_path / "study", tmp_path / "model"

    assert lowtone_cli("import", "daic-woz", root, "--out", study)[0] == 0
    assert lowtone_cli("train", study, "--target", "phq8", "--out", model, *QUICK_MODEL)[0] == 0
    status, out, _ = lowtone_cli("evaluate", model, study, "--json")

    result = json.loads(out)
    assert (status, result["split"], result["people"]) == (0, "test", 9)
    assert result["metrics"]["rmse"]["value"] < result["constant"]["rmse"]["value"] / 2


def test_the_commands_of_the_own_study_page(tmp_path, lowtone_cli, monkeypatch):
    sheet, arrived = [["ID", "PHQ8", "gender"]], {}
    for number, interview in enumerate(load_study(DEMO).interviews[:25], 1):
        names = {"Interviewer": "Dr Ito", "Participant": f"Guest {chr(64 + number)}ana"}
        folder = f"interviews/P{number:02}" if number > 2 else "new-interviews"
        stem = f"{folder}/GMT202403{number:02}-140000_Recording"
        arrived[f"{stem}.ogg"] = interview.audio[0].read_bytes()
        arrived[f"{stem}.transcript.vtt"] = vtt(*((t.start, t.end, names[t.speaker], t.text) for t in interview.turns))
        sheet.append([f"P{number:02}", int(interview.columns["phq8"]), interview.columns["gender"]])
    monkeypatch.chdir(lay_out(tmp_path, arrived | {"scores.xlsx": workbook(sheet)}))

    page = (Path(__file__).parents[2] / "docs/own-study.md").read_text(encoding="utf-8")
    for line in re.search(r"```sh\n(.*?)\n```", page, re.DOTALL)[1].splitlines():
        arguments = shlex.split(line)[1:]
        status, _, err = lowtone_cli(*arguments, *(QUICK_MODEL if arguments[0] == "train" else ()))
        assert status == 0, f"{line}\n{err}"

    with Path("new-scores.csv").open(encoding="utf-8-sig") as handle:
        assert len(list(csv.DictReader(handle))) == 2
    assert Path("evaluation.html").is_file() and Path("reports/index.html").is_file()
