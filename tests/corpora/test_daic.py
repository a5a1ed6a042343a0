import pytest
from corpora.miniatures import (
    DAIC_HEADER,
    ITEMS,
    daic_transcript,
    daic_zip,
    lay_out,
    manifest,
    said,
    snapshot,
    tarred,
    wav,
)

from lowtone.corpora import import_corpus
from lowtone.errors import InputError
from lowtone.readers import load_study
from lowtone.study.spans import participant_spans

PLAIN = [(1, 2, "Ellie", "how are you"), (3, 4, "Participant", "fine thanks")]
TRANSCRIPTS = {
    **dict.fromkeys((318, 319, 321, 341, 362, 402, 409, 487), PLAIN),
    364: [
        ("0.100", "0.900", "Participant", "<synch>"),
        ("1.000", "1.100", "Participant", "<sync"),
        ("1.100", "1.200", "Participant", "[syncing]"),
        ("1.250", "2.400", "Ellie", "hobby_q2 (what do you do on weekends)"),
        ("3.010", "6.720", "Participant", "um, mostly gardening <gard> i grow xxx and beans"),
        (),
        ("7.100", "8.050", "Participant", "< laughter > near l_a[sigh]"),
        ("9.000", "10.300", "Participant", "scrubbed_entry"),
        ("10.500", "11.000", "Participant", ""),
        ("11.000", "12.000", "Participant", "that's all"),
        ("12.100", "12.500", "Ellie", "okay_confirm"),
    ],
    373: [
        *PLAIN,
        (390, 397, "Participant", "before"),
        (400, 410, "Participant", "hello"),
        (425, 431, "Participant", "after"),
    ],
    444: [*PLAIN, (280, 390, "Participant", "around the call"), (300, 301, "Ellie", "are you there")],
    **dict.fromkeys((451, 458, 480), PLAIN[1:] * 2),
}


@pytest.fixture(scope="module")
def daic(tmp_path_factory):
    root = tmp_path_factory.mktemp("daic")
    train = [f"{person},0,4,1,1,1,1,1,0,0,0,0" for person in (318, 321, 341, 362, 364, 373, 440, 444, 451, 458)]
    train += ["319,1,13,1,2,1,,1,1,2,3,1", "409,0,10,0,2,2,2,2,1,1,0,0", "303,0,0,0,0,0,0,0,0,0,0,0", "," * 11]
    lay_out(root, {f"{person}_P.zip": daic_zip(person, rows) for person, rows in TRANSCRIPTS.items()})
    lay_out(
        root,
        {
            "440_P.zip": daic_zip(440, PLAIN)[:-40],
            "train_split_Depression_AVEC2017.csv": "\ufeff" + "\r\n".join([DAIC_HEADER, *train]),
            "dev_split_Depression_AVEC2017.csv": f"{DAIC_HEADER}\n402,1,16,0,2,2,2,2,2,2,2,2\n",
            "test_split_Depression_AVEC2017.csv": "participant_ID,Gender\n480,1\n487,0\n",
            "full_test_split.csv": "Participant_ID,PHQ_Binary,PHQ_Score,Gender\n480,0,1,1\n487,1,12,0\n",
        },
    )
    before = snapshot(root)
    imported = import_corpus("daic-woz", root, tmp_path_factory.mktemp("out") / "study")
    assert snapshot(root) == before
    return imported, {interview.id: interview for interview in load_study(imported.folder).interviews}


def test_labels_items_and_official_splits_are_kept(daic):
    imported, interviews = daic
    assert set(interviews) == set(map(str, TRANSCRIPTS))
    assert [interviews[name].split for name in ("318", "402", "487")] == ["train", "dev", "test"]
    rows = manifest(imported.folder)
    assert (rows["487"]["phq8"], rows["487"]["gender"], rows["487"]["gender_code"]) == ("12", "female", "0")
    assert (rows["402"]["phq8_depressed"], rows["402"]["corpus"], rows["402"]["official_split"]) == (
        "2",
        "daic-woz",
        "dev",
    )
    assert any("full_test_split.csv" in note and "PHQ_Score" in note for note in imported.read)


def test_label_defects_are_repaired_and_listed(daic):
    imported, interviews = daic
    assert interviews["409"].columns["phq8_binary"] == "1"
    assert interviews["319"].columns["phq8_sleep"] == "2"
    repaired = {problem.id for problem in imported.problems if problem.severity == "repair"}
    assert repaired == {None, "318", "319", "321", "341", "362", "373", "409", "444", "451", "458", "480"}


@pytest.mark.parametrize(
    ("person", "shift"), [("318", 34.32), ("321", 3.838), ("341", 6.189), ("362", 16.858), ("319", 0)]
)
def test_transcripts_out_of_sync_are_shifted(daic, person, shift):
    assert [turn.start for turn in daic[1][person].turns] == pytest.approx([1 + shift, 3 + shift], abs=0.006)


def test_markup_is_removed_and_scrubbed_sound_is_no_pause(daic):
    turns = daic[1]["364"].turns
    assert [(turn.role, turn.text) for turn in turns if turn.text] == [
        ("interviewer", "what do you do on weekends"),
        ("participant", "um, mostly gardening i grow and beans"),
        ("participant", "near la"),
        ("participant", "that's all"),
    ]
    assert participant_spans(turns) == [(2.4, 8.05), (10.3, 12)]


def test_interruptions_are_cut_from_words_and_sound(daic):
    staff, phone = daic[1]["373"].turns, daic[1]["444"].turns
    assert [turn.text for turn in staff[2:]] == ["before", "after"]
    assert participant_spans(staff)[1:] == [(390, 395), (428, 431)]
    assert participant_spans(phone)[1:] == [(280, 286), (387, 390)]


def test_interviews_without_ellie_keep_their_responses(daic):
    assert {turn.role for turn in daic[1]["451"].turns} == {"participant"}


def test_a_damaged_archive_and_a_missing_one_are_named(daic):
    assert "440_P.zip" in said(daic[0], "error")
    assert "303, 440" in said(daic[0], "warning")


def test_only_the_recordings_stay_unpacked(daic):
    assert {path.suffix for path in (daic[0].folder / "unpacked").rglob("*") if path.is_file()} == {".wav"}


def test_files_unpacked_beside_their_archive_are_used_in_place(tmp_path):
    files = {"300_P/300_AUDIO.wav": wav(300), "300_P/300_TRANSCRIPT.csv": daic_transcript(PLAIN)}
    files |= {"300_P.zip": daic_zip(300, PLAIN), "__MACOSX/300_P/300_TRANSCRIPT.csv": "junk"}
    root = lay_out(
        tmp_path / "daic", files | {"labels/test_split_Depression_AVEC2017.csv": "participant_ID,Gender\n300,1\n"}
    )
    imported = import_corpus("DAIC_WOZ", root, tmp_path / "study")
    assert manifest(imported.folder)["300"]["audio"] == "../daic/300_P/300_AUDIO.wav"
    assert not (imported.folder / "unpacked").exists()
    assert "With no phq8: 300" in said(imported)


def test_without_label_files_nothing_is_written(tmp_path):
    root = lay_out(tmp_path / "daic", {"300_P.zip": daic_zip(300, PLAIN)})
    with pytest.raises(InputError, match="no label files"):
        import_corpus("daic-woz", root, tmp_path / "study")
    assert list(tmp_path.iterdir()) == [root]


def test_a_person_in_two_split_files_is_refused(tmp_path):
    files = {f"{person}_P.zip": daic_zip(person, PLAIN) for person in (300, 301)}
    files["train_split_Depression_AVEC2017.csv"] = "Participant_ID,PHQ8_Score\n300,1\n301,2\n"
    files["dev_split_Depression_AVEC2017.csv"] = "Participant_ID,PHQ8_Score\n301,2\n"
    imported = import_corpus("daic-woz", lay_out(tmp_path / "daic", files), tmp_path / "study")
    assert list(manifest(imported.folder)) == ["300"]
    assert "301" in said(imported, "error")


def test_e_daic(tmp_path):
    header = "Participant_ID,Gender,PHQ_Binary,PHQ_Score,PCL-C (PTSD),PTSD Severity\n"
    words = (
        'Start_Time,End_Time,Text,Confidence\n0.5,1,"well, I read",0.9\n3,4,third,0.9\n1.5,2,second,0.9\n'
        "0.2,4.5,spans others,0.9\n4.6,7,runs over,0.9\n8,9,past the end,0.9\n"
    )
    files = {
        f"data/{n}_P.tar.gz": tarred({f"{n}_P/{n}_AUDIO.wav": wav(n, 5), f"{n}_P/{n}_Transcript.csv": words})
        for n in (485, 486, 600)
    }
    items = "Participant_ID," + ",".join(f"PHQ_8{item}" for item in ITEMS) + ",PHQ_8Total\n"
    labels = {
        "labels/train_split.csv": header + "485,female ,0,11,0,24\n",
        "labels/dev_split.csv": header + "486,unknown,0,2,0,20\n",
        "labels/test_split.csv": header + "600,male,1,15,1,50\n",
        "labels/Detailed_PHQ8_Labels.csv": items + "485,0,0,1,1,0,0,0,0,2\n486,1,3,1,1,2,1,1,1,11\n",
    }
    imported = import_corpus(
        "e-daic", lay_out(tmp_path / "e", files | {"labels2019.tar.gz": tarred(labels)}), tmp_path / "s"
    )
    rows = manifest(imported.folder)
    assert [(row["gender"], row["phq8_binary"], row["phq8_depressed"], row["agent"]) for row in rows.values()] == [
        ("female", "1", "3", "wizard"),
        ("", "0", "0", "wizard"),
        ("male", "1", "", "autonomous"),
    ]
    assert rows["600"]["ptsd_severity"] == "50"
    assert [(turn.text, turn.start, turn.end) for turn in load_study(imported.folder).interviews[0].turns] == [
        ("well, I read", 0.5, 1),
        ("second", 1.5, 2),
        ("spans others", None, None),
        ("third", 3, 4),
        ("runs over", 4.6, 5),
        ("past the end", None, None),
    ]
    assert "DAIC-WOZ is no test" in said(imported, "warning")
