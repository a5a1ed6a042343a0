import numpy as np
import pytest

from lowtone.errors import InputError
from lowtone.readers.transcripts.notices import collected_notices
from lowtone.speech.catalogue import TranscribeOptions
from lowtone.speech.diarization.rttm import given_voices, read_rttm
from lowtone.speech.files import origin, rttm_of
from lowtone.speech.rows import IN_DOUBT
from lowtone.speech.track import Track
from lowtone.study import Interview, Turn

SPEECH = np.ones(100, bool)
TRACK = Track(list, 16, SPEECH, SPEECH, np.zeros(100))


@pytest.fixture
def recording(tmp_path):
    (tmp_path / "p 7.wav").write_bytes(b"sound")
    return Interview("seven", "seven", audio=(tmp_path / "p 7.wav",))


def read(recording, text):
    recording.audio[0].with_suffix(".rttm").write_text(text, "utf-8")
    return read_rttm(rttm_of(recording), recording)


@pytest.mark.parametrize(
    "text",
    [
        "SPEAKER other 1 1.5 2 <NA> <NA> Zoë B <NA> <NA>",
        "\ufeff;; note\r\nSPKR-INFO a 1 <NA> <NA> <NA> unknown B\r\nSPEAKER\ta  0 1.5 2 <NA> <NA> Zoë B <NA>\r\n",
        "SPEAKER p 8 1 0 9 <NA> <NA> A <NA> <NA>\nSPEAKER p 7 1 1.500 2.000 <NA> <NA> Zoë B 0.9 <NA>\n",
        "SPEAKER p 8 1 0 9 <NA> <NA> A <NA> <NA>\n\ufeffSPEAKER p 7 1 1.5 2 <NA> <NA> Zoë B <NA> <NA>\n",
    ],
)
def test_files_as_tools_write_them(recording, text):
    assert read(recording, text) == [Turn("Zoë B", "", 1.5, 3.5)]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("start,end,speaker", "no SPEAKER line"),
        ("SPEAKER a 1 0 2", "line 1"),
        *((f"\nSPEAKER a 1 {times} <NA> <NA> A <NA> <NA>", "line 2") for times in ("1,5 2", "1 -2", "nan 1", "0 inf")),
        ("SPEAKER a 1 0 2 <NA> <NA> <NA> <NA> <NA>", "line 1"),
        ("SPEAKER a 1 0 2 <NA> <NA> A <NA> <NA>\nSPEAKR a 1 2 2 <NA> <NA> B <NA> <NA>", "line 2"),
        ("SPEAKER a 1 0 2 <NA> <NA> A <NA> <NA>\nSPEAKER b 1 0 2 <NA> <NA> A <NA> <NA>", "several recordings"),
    ],
)
def test_a_fault_is_named(recording, text, named):
    with pytest.raises(InputError, match=named):
        read(recording, text)


def test_overlaps_and_speech_far_from_any_turn_are_in_doubt():
    voices, names = given_voices(TRACK, [Turn("A", "", 0, 8), Turn("B", "", 6.4, 12.8)], "a.rttm")
    assert names == ["A", "B"] and voices.tolist() == [0] * 40 + [IN_DOUBT] * 10 + [1] * 33 + [IN_DOUBT] * 17


@pytest.mark.parametrize(("end", "named"), [(16000, "past the recording's end"), (3, "leaves out most")])
def test_the_file_of_another_recording_is_refused(end, named):
    with pytest.raises(InputError, match=named):
        given_voices(TRACK, [Turn("A", "", 0, end)], "a.rttm")


def test_a_new_or_changed_file_calls_for_a_new_transcript(recording):
    origins = {origin(recording, TranscribeOptions())}
    for name in "AB":
        read(recording, f"SPEAKER a 1 0 2 <NA> <NA> {name} <NA> <NA>")
        origins.add(origin(recording, TranscribeOptions()))
    assert len(origins) == 3


@pytest.mark.parametrize(("name", "warnings"), [("dev00", 1), ("seven", 0), ("P_7", 0), ("in/p 7.wav", 0)])
def test_the_name_of_another_recording_is_pointed_out(recording, name, warnings):
    with collected_notices() as notices:
        read(recording, f"SPEAKER {name} 1 0 2 <NA> <NA> A <NA> <NA>")
    assert len(notices) == warnings
