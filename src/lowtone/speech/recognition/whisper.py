"""Words with their times, from windows of up to 30 seconds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from lowtone.pretrained import Snapshot
from lowtone.readers.transcripts.notices import notify
from lowtone.speech.activity import RATE, Samples
from lowtone.speech.recognition.merging import Runs
from lowtone.speech.recognition.networks import LibraryNetwork, OwnNetwork, Steps
from lowtone.speech.recognition.settings import decoding_settings
from lowtone.speech.recognition.whisper_encoder import STATE_SECONDS, WINDOW, is_plain_whisper
from lowtone.speech.rows import Word
from lowtone.speech.threads import side_by_side

_WITHOUT_SPACES = {"zh", "yue", "ja", "th", "lo", "my", "km", "bo"}
_LOOP_TOKENS, _LOOP_REPEATS, _LONGEST_LOOP = 24, 4, 40
_POOL = 2  # encoder states to one step of the alignment
_SMALLEST_GROUP = 3  # windows; each group reads all the decoder's weights at every step
_CLEAR_ODDS, _RIVAL_SHARE = 0.9, 0.05  # of a language that needs no trial; of its odds, for a rival to get one
_TRIED_WINDOWS, _TRIED_TOKENS = 3, 60
_LIKELY, _CLEAR_LEAD = -0.8, 0.2  # in the mean log probability of a token


class Heard(NamedTuple):
    words: list[Word]
    whole: bool  # false where the decoder went round in circles or ran out of room


@dataclass
class _Draft:
    steps: int  # of the alignment, up to the end of the sound
    tokens: list[int] = field(default_factory=list)
    listening: list[Tensor] = field(default_factory=list)  # for each token: (heads, steps)
    whole: bool = False


class _Group(NamedTuple):
    """Windows that one thread decodes together, after their first token."""

    decoding: Steps
    drafts: list[_Draft]
    state: Tensor
    listening: Tensor


class Whisper:
    """Greedy decoding with no earlier text as a prompt, so that windows are independent and an error cannot spread."""

    def __init__(self, snapshot: Snapshot, device: torch.device) -> None:
        self._settings = settings = decoding_settings(snapshot)
        self._tokenizer, self._device, config = settings.tokenizer, device, snapshot.json("config.json")
        network = OwnNetwork if is_plain_whisper(snapshot) else LibraryNetwork
        self._network = network(snapshot, device, settings.alignment_heads)
        self._side_by_side = network is OwnNetwork and device.type == "cpu"
        self._most_tokens = config.get("max_target_positions", 448) - 4
        self._barred = torch.zeros(2, config["vocab_size"], device=device)  # as the first token, and as a later one
        self._barred[:, settings.never] = self._barred[0, settings.not_first] = -torch.inf
        self.batch_size = _batch_size(config, device, self._network.dtype)

    def recognise(self, windows: Sequence[Samples], language: str | None) -> tuple[list[Heard], str]:
        """With no `language`, the windows choose one together. It is returned, for the rest of the recording."""
        cores = torch.get_num_threads() if self._side_by_side else 1
        with side_by_side(self._network.encode, windows, most=min(cores, len(windows))) as results:
            encoded = list(results)
        drafts = [_Draft(max(1, round(len(window) / RATE / STATE_SECONDS / _POOL))) for window in windows]
        count = int(np.clip(len(windows) // _SMALLEST_GROUP, 1, cores))
        groups = [slice(*ends) for ends in pairwise(len(windows) * n // count for n in range(count + 1))]
        with side_by_side(lambda rows: self._begin(encoded[rows], drafts[rows]), groups, most=count) as started:
            begun = list(started)
        if language is None and self._settings.languages:
            odds = np.concatenate([self._language_odds(group) for group in begun])
            language = self._choose_language(np.average(odds, axis=0, weights=list(map(len, windows))), encoded)
        language = language or "en"
        with side_by_side(partial(self._finish, language=language), begun, most=count) as heard:
            return list(chain.from_iterable(heard)), language

    @torch.inference_mode()
    def _begin(self, windows: Sequence[Runs], drafts: list[_Draft]) -> _Group:
        decoding = self._network.decoding(windows)
        return _Group(decoding, drafts, *self._feed(decoding, self._settings.start, len(drafts)))

    @torch.inference_mode()
    def _language_odds(self, group: _Group) -> NDArray[np.float32]:
        return group.decoding.logits(group.state)[:, list(self._settings.languages.values())].softmax(1).cpu().numpy()

    def _choose_language(self, odds: NDArray[np.float32], windows: Sequence[Runs]) -> str:
        """An accent can pass for its speaker's first language, into which Whisper would then translate."""
        languages, ranked = list(self._settings.languages), odds.argsort()[::-1][:3]
        if odds[ranked[0]] >= _CLEAR_ODDS:
            return languages[ranked[0]]
        close = [languages[at] for at in ranked if odds[at] >= _RIVAL_SHARE * odds[ranked[0]]]
        tried = windows[:: -(-len(windows) // _TRIED_WINDOWS)]
        (fit, best), *rest = sorted(((self._fit(tried, language), language) for language in close), reverse=True)
        if fit < _LIKELY or any(fit - other < _CLEAR_LEAD for other, _ in rest):
            notify(
                "warning",
                f"The language is in doubt, and the recording was transcribed as '{best}'. "
                "If that is wrong, so are the words. Name the language with --language.",
            )
        return best

    @torch.inference_mode()
    def _fit(self, windows: Sequence[Runs], language: str) -> float:
        """The mean log probability of the first tokens in this language. Repeats are likely, so each counts once."""
        decoding, settings = self._network.decoding(windows), self._settings
        for token in [settings.start, settings.languages[language], *settings.task]:
            state, _ = self._feed(decoding, token, len(windows))
        first: dict[tuple[int, int], float] = {}
        going = set(range(len(windows)))
        for place in range(min(_TRIED_TOKENS, self._most_tokens)):
            chances, tokens = (decoding.logits(state) + self._barred[min(place, 1)]).log_softmax(1).max(1)
            first = {(row, int(tokens[row])): float(chances[row]) for row in going} | first
            if not (going := {row for row in going if int(tokens[row]) not in settings.ends}):
                break
            state, _ = decoding.step(tokens)
        return float(np.mean(list(first.values())))

    @torch.inference_mode()
    def _finish(self, group: _Group, language: str) -> list[Heard]:
        decoding, drafts, state, listening = group
        languages, task = self._settings.languages, self._settings.task
        for token in [languages[language], *task] if languages else task:
            state, listening = self._feed(decoding, token, len(drafts))
        self._write(decoding, drafts, state, listening)
        return [Heard(self._words(draft, language), draft.whole) for draft in drafts]

    def _feed(self, decoding: Steps, token: int, rows: int) -> tuple[Tensor, Tensor]:
        return decoding.step(torch.full((rows,), token, device=self._device))

    def _write(self, decoding: Steps, drafts: list[_Draft], state: Tensor, listening: Tensor) -> None:
        for place in range(self._most_tokens):
            tokens = (decoding.logits(state) + self._barred[min(place, 1)]).argmax(1)
            pooled = functional.avg_pool1d(listening, _POOL).to("cpu", torch.bfloat16)
            going = []
            for row, (draft, token) in enumerate(zip(drafts, tokens.tolist(), strict=True)):
                draft.listening.append(pooled[row, :, : draft.steps])
                draft.whole = token in self._settings.ends
                if not draft.whole:
                    draft.tokens.append(token)
                    if repeated := looping_tail(draft.tokens):
                        del draft.tokens[-repeated:]
                    else:
                        going.append(row)
            if not going:
                return
            if len(going) < len(drafts):
                decoding.keep(going)
                drafts, tokens = [drafts[row] for row in going], tokens[going]
            state, listening = decoding.step(tokens)

    def _words(self, draft: _Draft, language: str) -> list[Word]:
        if not draft.tokens:
            return []
        listening = torch.stack(draft.listening[: len(draft.tokens) + 1], dim=1).float()  # (heads, tokens, steps)
        listening /= listening.sum(2, keepdim=True) + 1e-9
        scores = (listening - listening.mean(1, keepdim=True)) / (listening.std(1, keepdim=True) + 1e-9)
        times = [*align(scores.mean(0).numpy()), draft.steps]
        words: list[Word] = []
        for text, first, stop in self._characters(draft.tokens):
            start, end = (times[token] * _POOL * STATE_SECONDS for token in (first, stop))
            spoken = any(character.isalnum() for character in text)
            if not words or text.startswith(" ") or (spoken and language in _WITHOUT_SPACES):
                words.append(Word(text, start, end))
            else:  # a mark takes the pause after its word, which is no part of that word
                words[-1] = Word(words[-1].text + text, words[-1].start, end if spoken else words[-1].end)
        return words

    def _characters(self, tokens: list[int]) -> Iterator[tuple[str, int, int]]:
        """The shortest runs of tokens that are whole characters: a token may hold part of one."""
        first = 0
        for stop in range(1, len(tokens) + 1):
            text = self._tokenizer.decode(tokens[first:stop])
            if not text.endswith("\ufffd"):
                yield text.replace("\ufffd", ""), first, stop
                first = stop


def _batch_size(config: dict[str, Any], device: torch.device, dtype: torch.dtype) -> int:
    """As many windows as have their keys and values in 150 MB on a processor, or in an eighth of a GPU's memory."""
    values = 2 * config["decoder_layers"] * config["d_model"] * WINDOW / RATE / STATE_SECONDS
    if device.type != "cuda":
        return int(np.clip(250e6 // values, 4, 16))  # a byte each, for 0.6 of the frames
    room = torch.cuda.get_device_properties(device).total_memory / 8
    return int(np.clip(room // (values * dtype.itemsize), 1, 64))


@lru_cache(maxsize=1)
def load_whisper(snapshot: Snapshot, device: torch.device) -> Whisper:
    return Whisper(snapshot, device)


def looping_tail(tokens: list[int]) -> int:
    """How many of the last tokens only repeat a phrase more often than people do; 0 where none do."""
    for period in range(1, min(_LONGEST_LOOP, len(tokens) // _LOOP_REPEATS) + 1):
        length = max(_LOOP_TOKENS, _LOOP_REPEATS * period)
        if len(tokens) >= length and tokens[-length:-period] == tokens[period - length :]:
            return length - period
    return 0


def align(scores: NDArray[np.float32]) -> list[int]:
    """The step at which each token starts, on the forward path through (tokens, steps) with the highest total."""
    before = np.pad(scores.cumsum(1), ((0, 0), (1, 0)))
    best = before[0]  # at each step: the best total of a path whose latest token ends there
    gains = []
    for row in before[1:]:
        gains.append(best - row)
        best = row + np.maximum.accumulate(gains[-1])
    starts = [scores.shape[1]]
    for gain in reversed(gains):
        starts.append(int(gain[: starts[-1] + 1].argmax()))
    return [0, *reversed(starts[1:])]
