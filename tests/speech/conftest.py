import wave
from collections import defaultdict

import numpy as np
import pytest

from lowtone.errors import InputError
from lowtone.readers import load_study
from lowtone.readers.audio.stream import stream_audio
from lowtone.speech import fetch_models
from lowtone.speech.activity import RATE
from lowtone.study.demo import DEMO_STUDY


@pytest.fixture(scope="session")
def whisper():
    """The default size."""
    try:
        fetch_models()
    except InputError as error:
        pytest.skip(str(error))
    return "base"


@pytest.fixture(scope="session")
def interview():
    """A synthetic interview of five questions, with its true rows."""
    return load_study(DEMO_STUDY).interviews[1]


@pytest.fixture(scope="session")
def sound_of():
    return lambda paths: np.concatenate(list(stream_audio(paths, RATE)))


@pytest.fixture(scope="session")
def sides(interview, sound_of):
    """The interview's sound for each role, with silence where the other speaks."""
    sound = sound_of(interview.audio)
    sides = {role: np.zeros_like(sound) for role in ("interviewer", "participant")}
    for turn in interview.turns:
        part = slice(int(turn.start * RATE), int(turn.end * RATE))
        sides[turn.role][part] = sound[part]
    return sides


@pytest.fixture(scope="session")
def readers(pack, sound_of):
    """The sound of six people. Capitals stand for interviewers."""
    recordings = defaultdict(list)
    for interview in load_study(pack("speechocean762")).interviews:
        if interview.split == "dev":
            recordings[interview.subject] += interview.audio
    return dict(zip("ABpqrs", map(sound_of, list(recordings.values())[::5]), strict=False))


@pytest.fixture
def save(tmp_path):
    def write(name, *channels):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        with wave.open(str(path), "wb") as file:
            file.setparams((len(channels), 2, RATE, 0, "NONE", ""))
            file.writeframes((np.stack(channels, 1).clip(-1, 1) * 32767).astype("<i2").tobytes())
        return path

    return write
