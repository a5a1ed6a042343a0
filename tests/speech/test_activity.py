import subprocess
import sys
import tracemalloc
from importlib.metadata import distribution

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lowtone.readers.audio.held import one_pass
from lowtone.speech.activity import RATE, reblock, speech_probabilities, speech_spans, stream_probabilities
from lowtone.speech.diarization.channels import speaker_channels
from lowtone.speech.track import CELL, CELL_SECONDS, FileSource, listen


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_probabilities_equal_sileros_own(interview, sound_of):
    sound = sound_of(interview.audio)[: 5 * RATE]
    theirs = torch.jit.load(str(distribution("silero-vad").locate_file("silero_vad/data/silero_vad.jit")))
    expected = theirs.audio_forward(torch.from_numpy(sound), RATE)[0].detach().numpy()
    np.testing.assert_allclose(speech_probabilities(sound), expected, atol=1e-3)


def test_the_cut_into_blocks_makes_no_difference(interview, sound_of):
    sound = np.tile(sound_of(interview.audio), 2)
    np.testing.assert_array_equal(stream_probabilities(np.array_split(sound, 37)), speech_probabilities(sound))


@pytest.mark.parametrize("level", [0, 1e-3, 0.1])
@pytest.mark.parametrize("samples", [0, 1, 10 * RATE])
def test_silence_and_noise_hold_no_speech(level, samples):
    assert speech_spans(np.random.default_rng(0).normal(0, level, samples).astype(np.float32)) == []


def test_very_quiet_speech_is_found(interview, sound_of):
    sound = sound_of(interview.audio)
    loud, quiet = (sum(end - start for start, end in speech_spans(sound * gain)) for gain in (1, 0.003))
    assert quiet == pytest.approx(loud, rel=0.1) and loud > 10


@given(st.lists(st.integers(0, 30), max_size=10), st.integers(1, 20))
def test_reblocking_keeps_every_sample(lengths, size):
    samples = np.arange(sum(lengths), dtype=np.float32)
    blocks = list(reblock(np.split(samples, np.cumsum(lengths, dtype=int)), size))
    assert [value for block in blocks for value in block] == samples.tolist()
    assert all(len(block) == size for block in blocks[:-1])


def test_a_track_gives_the_samples_of_the_cells_asked_for():
    sound = np.arange(450 * CELL - 7, dtype=np.float32) / 1e7
    groups = [np.array([0, 199, 200]), np.array([201]), np.array([410, 448])]
    for cells, found in zip(groups, listen(lambda: [sound]).sounds(groups), strict=True):
        np.testing.assert_array_equal(found, np.concatenate([sound[c * CELL : (c + 1) * CELL] for c in cells]))


@one_pass()
def test_a_long_recording_is_not_held_in_memory(save):
    peaks = []
    for minutes in (2, 8):
        source = FileSource([save("long.wav", np.zeros(minutes * 60 * RATE, np.float32))], None)
        tracemalloc.start()
        track = listen(source)
        assert sum(1 for _ in track.sounds(np.arange(len(track.speech))[:, None])) == minutes * 60 / CELL_SECONDS
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_what_leaks_between_channels_is_left_out(sides, save):
    asks, answers = sides["interviewer"], sides["participant"]
    tracks = speaker_channels([save("two.wav", asks + answers / 6, answers + asks / 6)], named=False)
    for channel, side in enumerate((asks, answers)):
        assert (tracks[channel].speech == listen(lambda side=side: [side]).speech).mean() > 0.9
    assert not (tracks[0].speech & tracks[1].speech).any()


@pytest.mark.parametrize("right", ["same", "silent", "quieter", "swaying"])
def test_one_person_on_two_channels_is_not_two(sides, save, right):
    sound = sides["participant"]
    gain = {"same": 1, "silent": 0, "quieter": 0.1, "swaying": 1.7 ** np.sin(np.arange(len(sound)) / RATE)}[right]
    assert speaker_channels([save("one.wav", sound / 2, sound / 2 * gain)], named=False) == {}


def test_a_study_that_needs_nothing_imports_no_torch():
    code = (
        "import sys, pathlib, lowtone; from lowtone.readers import *; from lowtone.speech import complete_transcripts;"
        "study = load_study(pathlib.Path(lowtone.__file__).parent / 'demo_study');"
        "assert all(complete_transcripts(study, need, ReadOptions()) is study for need in ('words', 'speakers'));"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
