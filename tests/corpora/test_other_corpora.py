import pytest
from corpora.miniatures import lay_out, manifest, said, wav, workbook, zipped

from lowtone.corpora import import_corpus
from lowtone.errors import InputError, UsageError
from lowtone.readers import load_study
from lowtone.readers.checks import check_study
from lowtone.study.spans import participant_spans


def by_id(imported):
    return {interview.id: interview for interview in load_study(imported.folder).interviews}


@pytest.fixture
def avec2013(tmp_path):
    """People 901-905 are in both train and dev, and 901 in test too."""
    splits = {
        "Training": [f"{person}_1" for person in range(901, 909)],
        "Development": [*(f"{person}_2" for person in range(901, 906)), "909_1"],
        "Testing": ["901_3", "910_1"],
    }
    files = {}
    for split, names in splits.items():
        files[f"{split}.zip"] = zipped({f"{name}_cut_audio.wav": wav(name) for name in names})
        files |= {f"{split}_DepressionLabels/{name}_Depression.csv": f"{int(name[:3]) - 890}\r\n" for name in names}
    return lay_out(tmp_path / "avec", files | {"Training/901_1_cut_combined.mp4": b"the sound file is preferred"})


def test_avec_gets_a_split_by_person_and_keeps_the_official_one_beside_it(avec2013, tmp_path):
    imported = import_corpus("avec2013", avec2013, tmp_path / "study")
    rows = manifest(imported.folder)
    assert len(rows) == 16
    assert len({(row["subject"], row["split"]) for row in rows.values()}) == 10
    assert {row["split"] for row in rows.values()} == {"train", "dev", "test"}
    assert [rows["901_3"][name] for name in ("subject", "visit", "bdi2", "official_split")] == [
        "901",
        "3",
        "11",
        "test",
    ]
    assert rows["901_1"]["audio"].endswith(".wav")
    assert "5 people" in said(imported, "repair")


def test_avec_official_split_on_request_marks_seen_speakers_and_passes_the_checks(avec2013, tmp_path):
    imported = import_corpus("avec2013", avec2013, tmp_path / "study", official_split=True)
    rows = manifest(imported.folder)
    assert all(row["split"] == row["official_split"] for row in rows.values())
    assert [rows[name]["speaker_in_train"] for name in ("901_2", "909_1", "901_3", "910_1")] == ["seen", "unseen"] * 2
    errors = [p.message for p in check_study(load_study(imported.folder)).problems if p.severity == "error"]
    assert not [message for message in errors if "split" in message or "train" in message]


def test_avec2014_clips_share_a_label_and_a_disjoint_part_keeps_its_split(tmp_path):
    places = {"901_1": "Training", "902_1": "Development", "903_2": "Testing"}
    files = {
        f"{split}/{task}/{name}_{task}_video.mp4": wav(name + task)
        for name, split in places.items()
        for task in ("Northwind", "Freeform")
    }
    files["AVEC2014_DepressionLabels/Training_DepressionLabels/901_1_Depression.csv"] = "3"
    files["label/DepressionLabels/902_1_Depression.csv"] = "\ufeff20\n"
    files["AVEC2014_Labels_Testset/Testing/DepressionLabels/903_2_Depression.csv"] = "41"
    root = lay_out(tmp_path / "avec", files)
    rows = manifest(import_corpus("avec2014", root, tmp_path / "both").folder)
    assert [(row["bdi2"], row["split"]) for row in rows.values()] == [
        *[("3", "train")] * 2,
        *[("20", "dev")] * 2,
        *[("41", "test")] * 2,
    ]
    rows = manifest(import_corpus("avec2014", root, tmp_path / "one", tasks=["Freeform"]).folder)
    assert [row["task"] for row in rows.values()] == ["freeform"] * 3
    with pytest.raises(UsageError, match="northwind, freeform"):
        import_corpus("avec2014", root, tmp_path / "none", tasks=["sing"])
    with pytest.raises(InputError, match="cut_audio"):
        import_corpus("avec2013", root, tmp_path / "other")


def test_eatd(tmp_path):
    files = {}
    for person, raw in (("t_1", 44), ("t_10", 40), ("v_1", 30)):
        files |= {f"{person}/label.txt": f"{raw}\n", f"{person}/new_label.txt": f"{raw * 1.25}\n"}
        for answer, words in (("positive", "我很高兴"), ("neutral", "我坐公交车"), ("negative", "我有点难过")):
            files[f"{person}/{answer}.txt"] = words
            files |= {f"{person}/{answer}.wav": wav(person + answer, 2), f"{person}/{answer}_out.wav": wav(answer)}
    files |= {"t_1/positive_out.wav": wav(seconds=0), "t_10/neutral.wav": wav(seconds=0), "t_10/neutral_out.wav": b""}
    del files["v_1/new_label.txt"], files["v_1/negative.wav"]
    root = lay_out(tmp_path, {"EATD.zip": zipped({f"EATD-Corpus/{name}": data for name, data in files.items()})})
    imported = import_corpus("eatd", root / "EATD.zip", tmp_path / "study")
    rows, interviews = manifest(imported.folder), by_id(imported)
    assert [
        (r["sds_index"], r["sds_raw"], r["sds_binary"], r["split"], r["official_split"]) for r in rows.values()
    ] == [
        ("55", "44", "1", "train", "train"),
        ("50", "40", "0", "train", "train"),
        ("37.5", "30", "0", "test", "dev"),
    ]
    assert [path.name for path in interviews["t_1"].audio] == ["positive.wav", "neutral.wav", "negative.wav"]
    assert interviews["v_1"].audio[-1].name == "negative_out.wav"
    assert [(t.text, t.start) for t in interviews["t_10"].turns] == [
        ("我很高兴", 0),
        ("我坐公交车", None),
        ("我有点难过", 2),
    ]
    assert "t_10/neutral.wav holds no sound" in said(imported, "repair")
    official = import_corpus("eatd", root / "EATD.zip", tmp_path / "official", official_split=True)
    assert manifest(official.folder)["v_1"]["split"] == "dev"


def test_androids(tmp_path):
    files = {
        "Reading-Task/audio/HC/01_CF44_3.wav": wav(1),
        "Reading-Task/audio/PT/01_PM60_x.wav": wav(2),
        "Interview-Task/audio/HC/01_CF44_3.wav": wav(3, 9),
        "Interview-Task/audio/PT/01_PM60_x.wav": wav(4),
        "Interview-Task/audio_clip/01_CF44_3/01_CF44_3_1.wav": wav(5),
        **{f"Interview-Task/audio_clip/01_PM60_x/01_PM60_x_{clip}.wav": wav(clip) for clip in (10, 2)},
        "interview_timedata.csv": "\ufeff01_CF44_3,2.5,4.0,6.2,8.7,,\n",
        "fold-lists.csv": "Read,,,,,,,Interview,,,,\nfold1,fold2,fold3,fold4,fold5,,,fold1,fold2,fold3,fold4,fold5\n"
        "'01_CF44_3',,'01_PM60_x',,,,,,,,,'01_CF44_3'\n,,,,,,,,'01_PM60_x',,,\n",
    }
    imported = import_corpus("androids", lay_out(tmp_path / "Androids-Corpus", files), tmp_path / "study")
    rows, interviews = manifest(imported.folder), by_id(imported)
    assert {name: (row["subject"], row["diagnosis"], row["official_fold"]) for name, row in rows.items()} == {
        "01_CF44_3_reading": ("01_C", "0", "1"),
        "01_PM60_x_reading": ("01_P", "1", "3"),
        "01_CF44_3_interview": ("01_C", "0", "5"),
        "01_PM60_x_interview": ("01_P", "1", "2"),
    }
    assert [rows["01_PM60_x_reading"][name] for name in ("gender", "age", "education")] == ["male", "60", ""]
    assert participant_spans(interviews["01_CF44_3_interview"].turns) == [(2.5, 4), (6.2, 8.7)]
    assert [path.stem for path in interviews["01_PM60_x_interview"].audio] == ["01_PM60_x_2", "01_PM60_x_10"]
    assert (imported.target, imported.scale) == ("diagnosis", "0-1@0.5")
    one_task = import_corpus("androids", tmp_path / "Androids-Corpus/Reading-Task", tmp_path / "reading")
    assert len(one_task.interviews) == 2


def test_modma(tmp_path):
    header = [
        "subject id",
        "type",
        "age",
        "gender",
        "education（years）",
        "PHQ-9",
        "CTQ-SF",
        "LES",
        "SSRS",
        "GAD-7",
        "PSQI",
    ]
    sheet = [
        [*header, None, "legend"],
        [2010004, "MDD", 31, "F", 12, 21, 50, -9, 30, 14, 11, None, "MDD: major depressive disorder"],
        [9990001, "HC", 25, "M", 16, 2, 30, 0, 45, 1, 3],
        [9990002, "HC", 26, "M", 16, 0, 30, 0, 45, 1, 3],
    ]
    files = {f"{person}/{n:02}.wav": wav(n, 0.1) for person in ("02010004", "09990001") for n in range(1, 30)}
    files |= {f"02010004/{n}.wav": b"not a recording" * 9 for n in range(24, 29)}
    files["subjects_information_audio_lanzhou_2015.xlsx"] = workbook(sheet)
    root = lay_out(tmp_path / "audio_lanzhou_2015", files)
    imported = import_corpus("modma", root, tmp_path / "study")
    assert {name: len(interview.audio) for name, interview in by_id(imported).items()} == {
        "02010004": 24,
        "09990001": 29,
    }
    row = manifest(imported.folder)["02010004"]
    assert [row[name] for name in ("phq9", "diagnosis", "gender", "education", "les")] == [
        "21",
        "1",
        "female",
        "12",
        "-9",
    ]
    assert "legend" not in row and "split" not in row
    assert said(imported, "repair").count("is not a valid recording") == 5
    assert "09990002" in said(imported, "warning")
    talk = import_corpus("modma", root, tmp_path / "talk", tasks=["interview", "passage"])
    assert [len(interview.audio) for interview in talk.interviews] == [19, 19]
