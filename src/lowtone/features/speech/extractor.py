"""Each ten seconds of the participant's speech, as a frozen speech encoder or plain acoustics describe it."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from itertools import takewhile

import numpy as np
import torch

from lowtone.features.extractor import Extractor, Features
from lowtone.features.instance import Array, Instance
from lowtone.features.speech.encoders import load_speech_encoder
from lowtone.features.speech.prosody import Prosody, measure_prosody
from lowtone.features.speech.windows import RowFinder, Window, stream_windows
from lowtone.pretrained import public_name, resolve
from lowtone.progress import progress
from lowtone.readers.audio.held import one_pass
from lowtone.speech.activity import RATE
from lowtone.speech.recognition.whisper_encoder import mel_filters, power_spectrum
from lowtone.speech.threads import side_by_side
from lowtone.speech.track import listen_to
from lowtone.storage import digest, file_digest
from lowtone.storage.cache import cached_arrays
from lowtone.storage.state import State
from lowtone.study import Interview
from lowtone.study.spans import Span, participant_spans

WINDOW_SECONDS = 10
_SHORTEST_WINDOW = RATE // 2  # samples
_LEVEL, _FAINTEST = 0.05, 1e-3  # every window is brought to one level, so that a microphone's gain tells nothing
_CEPSTRA = 20
_BEFORE_VECTOR = 2 + len(Prosody._fields)  # a cached row: start, end, prosody, vector
_INTERVIEWS_AT_ONCE = 16

_Heard = tuple[Window, list[Span] | None]  # with its speech, where that is known


class SpeechExtractor(Extractor):
    """With an encoder, its last layers; with none, cepstral statistics and prosody."""

    modality = "speech"
    enough = 2.0

    def __init__(self, encoder: str | None, revision: str | None = None) -> None:
        self._describe: Callable[[Array], Array] = _cepstra
        self._plain, self.encoders, self._variant = encoder is None, {}, ""
        self.standardised = (self._plain,)
        if encoder:
            self._snapshot = resolve(encoder, revision)
            self.encoders = {public_name(encoder): self._snapshot.revision}
            self._use_network(quick=True)

    def store(self, state: State) -> None:
        if self.encoders:
            state.facts["frames_in_pairs"] = self._quick

    def restore(self, state: State) -> None:
        if self.encoders:
            self._use_network(quick=state.facts.get("frames_in_pairs", False))

    def read(self, interviews: Sequence[Interview]) -> Iterator[Features | None]:
        with progress(None, "Listening", total=len(interviews), unit="interview") as bar:
            for first in range(0, len(interviews), _INTERVIEWS_AT_ONCE):
                some = interviews[first : first + _INTERVIEWS_AT_ONCE]
                tables = iter(self._tables([interview for interview in some if interview.audio], bar.update))
                bar.update(first + len(some) - bar.n)
                yield from (self._features(interview, next(tables)) if interview.audio else None for interview in some)

    def likeness(self, pooled: Array, centre: Array, variance: float) -> float:
        """A single training window's squared distance from the centre, over this interview's."""
        return variance / max(variance, float((pooled - centre) @ (pooled - centre)))

    def _use_network(self, *, quick: bool) -> None:
        self._describe = network = load_speech_encoder(self._snapshot, quick=quick)
        self._quick, self._variant = quick, network.variant

    def _features(self, interview: Interview, flat: Array) -> Features | None:
        if not flat[0]:
            return None
        rows, finder = flat[1:].reshape(int(flat[0]), -1), RowFinder(interview)
        times = [(round(start, 3), round(end, 3)) for start, end in rows[:, :2].tolist()]
        instances = [Instance("speech", None, start, end, finder.between(start, end)) for start, end in times]
        prosody, vectors = rows[:, 2:_BEFORE_VECTOR].astype(float), rows[:, _BEFORE_VECTOR:]
        if self._plain:
            vectors = np.column_stack([vectors, prosody[:, 1:] / prosody[:, :1]])
        totals = Prosody(*prosody.sum(0).tolist())
        return Features(instances, prosody[:, 0], [vectors], totals.speaking, totals)

    def _tables(self, interviews: Sequence[Interview], count_one: Callable[[], object]) -> list[Array]:
        """For each interview, the number of its windows, then a row for each."""

        def compute(missing: list[int]) -> Iterator[dict[int, Array]]:
            windows = self._windows([interviews[index] for index in missing])
            with closing(windows), side_by_side(self._row, windows) as results:
                for index in missing:
                    rows = list(takewhile(len, results))
                    count_one()
                    yield {index: np.concatenate([[len(rows)], *rows], dtype=np.float32)}

        keys = [digest(list(map(file_digest, i.audio)), i.channel, participant_spans(i.turns)) for i in interviews]
        return cached_arrays(f"speech 4 {self.encoders} {self._variant}", keys, compute)

    def _windows(self, interviews: Sequence[Interview]) -> Generator[_Heard | None, None, None]:
        """None follows each interview's last. All come in one stream, so that no core waits between recordings."""
        for interview in interviews:
            with one_pass(own_room=True):
                # Plain vectors hold the prosody, and a vector is computed from its window alone.
                speech = None if self._plain else listen_to(interview.audio, interview.channel).spans
                for window in stream_windows(interview, RATE, WINDOW_SECONDS):
                    if len(window.samples) >= _SHORTEST_WINDOW:
                        yield window, None if speech is None else window.place(speech)
            yield None

    def _row(self, heard: _Heard | None) -> Array:
        if heard is None:
            return np.zeros(0, np.float32)
        window, speech = heard
        level = window.samples * (_LEVEL / max(float(window.samples.std()), _FAINTEST))
        times = np.array([window.instance.start, window.instance.end])
        return np.concatenate([times, measure_prosody(level, speech), self._describe(level)], dtype=np.float32)


def _cepstra(samples: Array) -> Array:
    from scipy.fft import dct  # SciPy would slow the scoring of a transcript alone

    bands = (power_spectrum(torch.from_numpy(samples)[None])[0] @ mel_filters(40)).clamp(min=1e-8).log().numpy()
    cepstra = dct(bands, norm="ortho")[:, :_CEPSTRA]
    return np.concatenate([cepstra.mean(0), cepstra.std(0), np.diff(cepstra, axis=0).std(0)])
