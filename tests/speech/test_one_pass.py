"""How often a recording is decoded and searched for speech, and what becomes of the sound that is held meanwhile."""

import os
import shutil
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest
import soundfile
import torch
from hypothesis import given
from hypothesis import strategies as st

import lowtone
from lowtone.features.instance import Instance
from lowtone.features.speech.extractor import SpeechExtractor
from lowtone.features.speech.windows import Window
from lowtone.readers import load_inputs, load_study
from lowtone.readers.audio import held, stream
from lowtone.readers.audio.held import one_pass
from lowtone.readers.audio.stream import distinct_channels, hold, stream_audio
from lowtone.readers.checks.sound import measure_all
from lowtone.speech import activity
from lowtone.speech.activity import RATE
from lowtone.speech.threads import side_by_side
from lowtone.study import Study
from lowtone.study.demo import DEMO_STUDY
from lowtone.study.spans import Span

TINY = "openai/whisper-tiny"
RECORDING = DEMO_STUDY / "unseen" / "new-interview.ogg"


class Work:
    """Decodings by file name, and the seconds that were searched for speech."""

    def __init__(self, patch, cache):
        self.decoded, self.searched = Counter(), 0
        decode, features = stream.decode, activity._frame_features
        patch.setenv("LOWTONE_CACHE", str(cache))
        patch.setattr(stream, "decode", lambda path: self.decoded.update([path.name]) or decode(path))
        patch.setattr(activity, "_frame_features", lambda frames, how: self._search(frames) or features(frames, how))

    def _search(self, frames):
        self.searched += len(frames) * activity.FRAME_SECONDS

    def since(self, seconds=1):
        """The most decodings of one file, and how many times `seconds` were searched."""
        counts = max(self.decoded.values(), default=0), round(self.searched / seconds, 1)
        self.decoded, self.searched = Counter(), 0
        return counts


@pytest.fixture
def work(monkeypatch, tmp_path):
    return Work(monkeypatch, tmp_path / "cache")


@pytest.fixture(scope="module")
def trained(tmp_path_factory, whisper):
    """A speech model of two targets, and the work that training took."""
    folder = tmp_path_factory.mktemp("one-pass")
    some = [replace(one, split="train") for one in load_study(DEMO_STUDY).interviews[:6]]
    some = [replace(one, columns={**one.columns, "other": str(n)}) for n, one in enumerate(some)]
    seconds = sum(stream.probe(one.audio[0]).seconds for one in some)
    with pytest.MonkeyPatch.context() as patch:
        work = Work(patch, folder / "cache")
        settings = {"modalities": "speech", "speech_encoder": TINY}
        lowtone.train(Study(tuple(some)), ["phq8", "other"], settings=settings).save(folder / "model")
    return folder / "model", work.since(seconds)


@pytest.fixture
def stereo(tmp_path):
    path = tmp_path / "stereo.flac"
    soundfile.write(path, np.random.default_rng(0).normal(0, 0.1, (7 * 44_100, 2)), 44_100)
    return path


def heard(path, channel=None):
    return np.concatenate(list(stream_audio(path, RATE, channel=channel)))


def test_training_for_two_targets_hears_each_recording_once(trained):
    assert trained[1] == (1, 1)


def test_each_command_decodes_once_and_finds_the_speech_once(trained, work, tmp_path, lowtone_cli):
    recording, seconds = shutil.copy(RECORDING, tmp_path), stream.probe(RECORDING).seconds
    work.since()

    def counts(*command):
        assert lowtone_cli(*command)[0] == 0
        return work.since(seconds)

    assert counts("check", recording) == (1, 0)
    assert counts("transcribe", recording, "--whisper", "tiny", "--out", tmp_path / "words") == (1, 1)
    assert not (tmp_path / "cache").exists()
    assert counts("predict", trained[0], recording, "--whisper", "tiny", "--report", tmp_path / "report") == (1, 1)
    assert counts("predict", trained[0], recording, tmp_path / "words") == (0, 0)


def test_a_corrected_word_is_scored_with_no_decoding(trained, work):
    model, (interview,) = lowtone.load_model(trained[0]), load_inputs([RECORDING.parent]).interviews
    corrected = replace(interview, turns=(*interview.turns[:-1], replace(interview.turns[-1], text="Fine.")))
    for one, decodings in ((interview, 1), (corrected, 0), (replace(interview, turns=interview.turns[:-2]), 1)):
        assert model.assess_study(Study((one,))).assessments
        assert work.since()[0] == decodings


def test_held_sound_is_the_decoded_sound_in_every_channel(stereo, work):
    decoded = [heard(stereo, channel) for channel in (None, 0, 1)]
    work.since()
    with one_pass():
        measure_all([(stereo, None)])
        assert distinct_channels([stereo]) == 2
        for channel, expected in zip((None, 0, 1), decoded, strict=True):
            np.testing.assert_array_equal(heard(stereo, channel), expected)
    assert work.since()[0] == 1


def test_channels_that_part_late_are_still_heard_apart(tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "_TELLING_SECONDS", 1)
    sound = np.random.default_rng(0).normal(0, 0.1, (20 * RATE, 2)).astype(np.float32)
    sound[: 10 * RATE, 1] = sound[: 10 * RATE, 0]
    soundfile.write(path := tmp_path / "late.wav", sound, RATE, "FLOAT")
    with one_pass():
        for channel in (None, 1):
            hold([path], channel)
        assert distinct_channels([path]) == 2
        np.testing.assert_array_equal(heard(path, 1), sound[:, 1])


@pytest.mark.parametrize("lack", ["room", "folder"])
def test_sound_that_cannot_be_held_is_decoded_again(stereo, monkeypatch, lack):
    expected = heard(stereo)
    monkeypatch.setattr(*((held, "MOST_BYTES", 10**6) if lack == "room" else (tempfile, "tempdir", str(stereo))))
    with one_pass():
        hold([stereo], None)
        assert not held.find_held(stereo, None)
        np.testing.assert_array_equal(heard(stereo), expected)


def test_a_large_study_still_holds_the_recording_in_hand(stereo, tmp_path, work, monkeypatch):
    monkeypatch.setattr(held, "MOST_BYTES", 2 * 10**6)  # one of them
    second = Path(shutil.copy(stereo, tmp_path / "second.flac"))
    with one_pass():
        hold([stereo, second], None)
        work.since()
        with one_pass(own_room=True):
            hold([stereo, second], None)
            heard([stereo, second]), heard([stereo, second])
        assert work.decoded == {"second.flac": 1} and not held.find_held(second, None)


def test_a_changed_file_is_heard_anew(save):
    with one_pass():
        hold([path := save("a.wav", np.zeros(RATE))], None)
        save("a.wav", np.zeros(2 * RATE))
        assert len(heard(path)) == 2 * RATE


@pytest.mark.skipif(os.name != "posix", reason="Windows keeps the name until the file is closed")
def test_held_sound_has_no_name_and_is_not_cached(stereo, tmp_path, work, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    open_files = psutil.Process().num_fds()
    with one_pass():
        measure_all([(stereo, None)])
        assert held.find_held(stereo, None) and not any(temporary.iterdir())
    assert psutil.Process().num_fds() == open_files
    assert sum(path.stat().st_size for path in (tmp_path / "cache").rglob("*.sqlite")) < 20_000


def test_the_cache_gives_the_facts_that_listening_gives(stereo, tmp_path, work):
    (broken := tmp_path / "broken.ogg").write_text("no sound")
    sources = [(stereo, None), (stereo, 1), (broken, None), (tmp_path / "missing.wav", None)]

    def facts():
        found = measure_all(sources)
        return {key: one if isinstance(one, str) else vars(one) for key, one in found.items()}

    listened = facts()
    for decodings in (2, 0):
        work.since()
        with one_pass():
            np.testing.assert_equal(facts(), listened)
        assert work.decoded[stereo.name] == decodings


@given(st.lists(st.booleans(), min_size=30, max_size=30), st.lists(st.booleans(), min_size=30, max_size=30).filter(any))
def test_speech_is_placed_in_a_window_as_its_samples_are(speech, taken):
    spans, pieces = ([Span(*run) for run in activity.runs(np.array(mask))] for mask in (speech, taken))
    placed = np.zeros(sum(taken), bool)
    for start, end in Window(Instance("speech", None, 0, 0, ()), np.zeros(0), pieces).place(spans):
        placed[int(start) : int(end)] = True
    assert placed.tolist() == np.array(speech)[taken].tolist()


def test_features_are_the_same_alone_and_on_any_number_of_cores(whisper, tmp_path, monkeypatch):
    interviews, cores = load_study(DEMO_STUDY).interviews[:3], torch.get_num_threads()
    found = []
    for threads, some in ((3, interviews), (1, interviews[1:2])):
        monkeypatch.setenv("LOWTONE_CACHE", str(tmp_path / str(threads)))
        torch.set_num_threads(threads)
        found.append(list(SpeechExtractor(TINY).read(some))[len(some) // 2])
        assert torch.get_num_threads() == threads
    torch.set_num_threads(cores)
    np.testing.assert_array_equal(found[0].views[0], found[1].views[0])
    assert found[0].prosody == found[1].prosody


def test_threads_read_only_a_little_ahead():
    items = iter(range(10_000))
    with side_by_side(str, items) as results:
        assert [next(results), next(results)] == ["0", "1"]
    assert next(items) <= 2 + 2 * torch.get_num_threads()
