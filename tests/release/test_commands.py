"""train and predict as a user meets them."""

import csv
import json
import re
import shutil
import subprocess
import sys

import pytest
from small_models import DEMO, ENCODER, UNSEEN, demo_model

from lowtone import __version__

RIDGE = ("--model", "ridge", "--set", f"encoder={ENCODER}")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained") / "model"
    demo_model("ridge").save(folder)
    return folder


@pytest.fixture
def study(tmp_path):
    return shutil.copytree(DEMO, tmp_path / "study")


def change_row(study, column, value, row=1):
    with (study / "manifest.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    rows[row][column] = value(rows) if callable(value) else value
    with (study / "manifest.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def someone_of_another_split(rows):
    return next(row["subject"] for row in rows if row["split"] != rows[1]["split"])


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("phq8", "25", r"manifest.csv, row 3.*outside PHQ-8"),
        ("phq8", "high", r"manifest.csv, row 3.*not a number"),
        ("id", "demo01", r"manifest.csv.*row"),
        ("audio", "audio/lost.ogg", r"manifest.csv, row 3.*lost.ogg"),
        ("audio", "README.md", r"README.md"),
        ("subject", someone_of_another_split, r"split"),
    ],
)
def test_bad_input_stops_before_training(lowtone_cli, study, tmp_path, column, value, message):
    change_row(study, column, value)
    status, _, err = lowtone_cli("train", study, "--target", "phq8", "--model", "bimamba", "--out", tmp_path / "m")
    assert status == 1
    assert re.search(message, err)
    assert "Training" not in err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["study"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--target", "bdi"), "has no column 'bdi'"),
        (("--model", "forest"), "Choose one of"),
        (("--model", "llm"), "`compare`"),
        (("--set", "depth=3"), "no setting 'depth'"),
        (("--set", "epochs"), "KEY=VALUE"),
        (("--model", "single-encoder", "--set", "epochs=0"), "epochs is 0"),
        (("--model", "single-encoder", "--set", "masks=[&a [1], *a]"), "aliases"),
        (("--config", "nowhere.yaml"), "neither a file nor a preset"),
        (("--scale", "phq"), "not a scale"),
    ],
)
def test_wrong_usage_is_explained(lowtone_cli, tmp_path, arguments, message):
    status, _, err = lowtone_cli("train", DEMO, "--target", "phq8", "--out", tmp_path / "m", *arguments)
    assert (status, message in err) == (2, True)


@pytest.mark.parametrize(
    ("name", "text"),
    [("s.toml", "modality = 'speech'"), ("s.yaml", "\ufeffmodality: speech"), ("s.json", '{"modality": "speech"}')],
)
def test_settings_come_from_a_file(name, text, tmp_path):
    from lowtone.models.registry import make_estimator

    (tmp_path / name).write_text(text, encoding="utf-8")
    assert make_estimator("ridge", tmp_path / name).settings.modality == "speech"


def test_a_blank_label_is_listed_and_a_model_is_not_replaced_unasked(lowtone_cli, study, tmp_path):
    change_row(study, "phq8", "")
    command = ("train", study, "--target", "PHQ8", "--out", tmp_path / "m", *RIDGE)
    status, out, err = lowtone_cli(*command)
    assert (status, "demo02" in err, "RMSE" in out) == (0, True, True)
    assert lowtone_cli(*command)[0] == 2
    assert lowtone_cli(*command, "--overwrite")[0] == 0


def test_one_bad_file_does_not_end_a_batch(lowtone_cli, model, tmp_path):
    shutil.copy(UNSEEN / "new-interview.csv", tmp_path / "=good.csv")
    (tmp_path / "bad.wav").write_bytes(b"not audio")
    status, out, _ = lowtone_cli("predict", model, tmp_path, "--json", "--csv", tmp_path / "out" / "scores.csv")
    result = json.loads(out)
    assert (status, [entry["id"] for entry in result["assessments"]]) == (1, ["=good"])
    assert [(problem["id"], problem["severity"]) for problem in result["problems"]] == [("bad", "error")]
    with (tmp_path / "out" / "scores.csv").open(newline="") as file:
        good, bad = csv.DictReader(file)
    assert (good["id"], float(good["score"])) == ("'=good", pytest.approx(result["assessments"][0]["score"], abs=1e-4))
    assert (bad["score"], "bad.wav" in bad["problem"]) == ("", True)


@pytest.mark.parametrize("name", ["model.json", "weights.safetensors"])
@pytest.mark.parametrize("damage", ["delete", "empty", "halve", "alter"])
def test_a_damaged_model_folder_is_refused_by_name(lowtone_cli, model, tmp_path, name, damage):
    file = shutil.copytree(model, tmp_path / "copy") / name
    data = file.read_bytes()
    altered = data.replace(b'"baseline": 1', b'"baseline": 2') if name == "model.json" else data[:-2] + b"\x01\x01"
    file.write_bytes({"halve": data[: len(data) // 2], "alter": altered}.get(damage, b""))
    if damage == "delete":
        file.unlink()
    status, out, err = lowtone_cli("predict", file.parent, UNSEEN)
    assert (status, out, name in err) == (1, "", True)


@pytest.mark.parametrize("arguments", [["--help"], ["check", str(DEMO)]])
def test_help_and_check_do_not_import_torch(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "lowtone", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert not re.search(r"\| +torch$", done.stderr, re.MULTILINE)


def test_the_version_is_told(lowtone_cli):
    assert lowtone_cli("--version") == (0, f"lowtone {__version__}\n", "")
