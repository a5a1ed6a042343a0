"""From an interview's recording to its rows: speech, speakers and words."""

from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lowtone.errors import InputError
from lowtone.pretrained import resolve
from lowtone.progress import log
from lowtone.readers.audio.held import one_pass
from lowtone.readers.audio.stream import hold
from lowtone.readers.options import MAX_VOICES
from lowtone.readers.transcripts.formats import finish_turns
from lowtone.readers.transcripts.notices import collected_notices
from lowtone.speech.catalogue import TranscribeOptions, language_code, whisper_name
from lowtone.speech.diarization.channels import channel_name, speaker_channels
from lowtone.speech.diarization.clusters import Speech
from lowtone.speech.diarization.rttm import given_voices, read_rttm
from lowtone.speech.diarization.speakers import find_speakers
from lowtone.speech.diarization.strangers import strangers_on_channel
from lowtone.speech.diarization.voices import load_voice_encoder
from lowtone.speech.files import rttm_of
from lowtone.speech.recognition.whisper import load_whisper
from lowtone.speech.recognition.words import recognise
from lowtone.speech.rows import IN_DOUBT, Word, make_rows, widened
from lowtone.speech.track import CELL_SECONDS, Track, listen_to
from lowtone.study import Interview, Role, Turn
from lowtone.study.spans import timed_rows
from lowtone.training.device import choose_device

SPEAKERS = [f"Speaker {number + 1}" for number in range(MAX_VOICES)]  # in the order in which they first speak


class Transcript(NamedTuple):
    turns: tuple[Turn, ...]  # with roles only where the user told them
    seconds: float
    language: str | None  # None where no words were recognised
    doubts: tuple[str, ...] = ()  # warnings for the user


@one_pass(own_room=True)
def transcribe(interview: Interview, options: TranscribeOptions, *, need_words: bool = True) -> Transcript:
    """Without `need_words`, words are recognised only where they must tell the speakers or their roles."""
    with ThreadPoolExecutor(1) as aside, collected_notices() as notices:
        transcript = _transcribe(interview, options, _Listener(options, need_words, aside), need_words)
    return transcript._replace(doubts=tuple(message for severity, message in notices if severity == "warning"))


def _transcribe(
    interview: Interview, options: TranscribeOptions, listener: "_Listener", need_words: bool
) -> Transcript:
    timed = any(turn.start is not None and turn.speaker and turn.role for turn in interview.turns)
    rttm = None if timed else rttm_of(interview)
    given = read_rttm(rttm, interview) if rttm else []
    single = timed or rttm or (options.speakers == 1 and interview.channel is None)
    hold(interview.audio, interview.channel)
    tracks = {} if single else speaker_channels(interview.audio, named=interview.channel is not None)
    if tracks and (interview.channel is None or interview.channel in tracks):
        seconds, turns = next(iter(tracks.values())).seconds, listener.by_channel(tracks, interview.channel)
    else:
        track = listen_to(interview.audio, interview.channel)
        seconds = track.seconds
        if rttm:
            log.info(f"{interview.id}: who spoke when is taken from {rttm}.")
            turns = listener.by_names(track, *given_voices(track, given, rttm))
        else:
            turns = listener.by_times(track, interview.turns) if timed else listener.by_voice(track)
    place = ", ".join(map(str, interview.audio))
    if not turns or (need_words and not any(turn.text for turn in turns)):
        raise InputError(f"{place} has too little speech to transcribe. Check the recording and its channel.")
    return Transcript(finish_turns(widened(turns, seconds), place), seconds, listener.language)


class _Listener:
    def __init__(self, options: TranscribeOptions, need_words: bool, aside: Executor) -> None:
        self._options, self._need_words, self._device = options, need_words, choose_device()
        self.language: str | None = None
        self._aside = aside
        if need_words:  # it loads while the speech and the voices are found; a fault shows when the words are due
            aside.submit(lambda: load_whisper(resolve(whisper_name(options.whisper)), self._device))

    def by_channel(self, tracks: dict[int, Track], participant: int | None) -> list[Turn]:
        turns = []
        # The channel with the most speech goes first, and chooses the language.
        for channel, track in sorted(tracks.items(), key=lambda item: -item[1].speech.sum()):
            cells = np.flatnonzero(track.speech)
            words = self._words(track) if self._need_words or participant is None else []
            # A row ends where another speaker comes in, or it would cover their speech.
            others = np.any([other.speech for other in tracks.values()], axis=0) & ~track.speech
            floors = others.cumsum()[cells]
            if participant in (None, channel) and len(cells):  # somebody may share the participant's microphone
                heard = load_voice_encoder(self._device)(track)
                floors[strangers_on_channel(Speech(track, heard, words))] = IN_DOUBT
            name = channel_name(channel)
            role: Role | None = (
                None if participant is None else "participant" if channel == participant else "interviewer"
            )
            rows = make_rows(cells, floors, [name] * (len(others) + 1), words)
            turns += [replace(row, role=role) if row.speaker == name else row for row in rows]
        return sorted(turns, key=lambda turn: turn.start or 0)

    def by_times(self, track: Track, known: Sequence[Turn]) -> list[Turn]:
        """The user's own rows say who spoke when; only the words are missing."""
        row_of = np.full(len(track.speech), -1, np.intp)
        for row, (start, end) in sorted(timed_rows(known).items(), key=lambda item: item[1]):
            row_of[round(start / CELL_SECONDS) : round(min(end / CELL_SECONDS, len(row_of)))] = row
        track = replace(track, speech=track.speech & (row_of >= 0))
        cells = np.flatnonzero(track.speech)
        rows = make_rows(cells, row_of[cells], list(map(str, range(len(known)))), self._words(track))
        return [replace(known[int(row.speaker)], text=row.text, start=row.start, end=row.end) for row in rows]

    def by_names(self, track: Track, voices: NDArray[np.intp], names: list[str]) -> list[Turn]:
        """Another tool has told the voices apart. Their roles take words, as its names seldom tell them."""
        words = self._words(track) if self._need_words or len(names) > 1 else []
        cells = np.flatnonzero(track.speech)
        if len(names) == 1:  # beside a lone speaker, `Unknown` would pass for a second one
            return [row for row in make_rows(cells, voices, names, words) if row.speaker in names]
        return make_rows(cells, voices, names, words)

    def by_voice(self, track: Track) -> list[Turn]:
        cells, told = np.flatnonzero(track.speech), self._options.speakers
        voices = np.zeros(len(cells), np.intp)
        heard = load_voice_encoder(self._device)(track) if told != 1 and len(cells) else None
        words = self._words(track) if self._need_words else []
        if heard is not None:
            voices, worth_words = find_speakers(track, heard, words, told)
            if worth_words and not self._need_words:
                words = self._words(track)
                voices = find_speakers(track, heard, words, told).voices
        rows = make_rows(cells, voices, SPEAKERS, words)
        return [replace(row, role="participant") for row in rows] if told == 1 else rows

    def _words(self, track: Track) -> list[Word]:
        if not track.speech.any():
            return []
        self._aside.shutdown()
        snapshot = resolve(whisper_name(self._options.whisper))
        language = self.language or language_code(self._options.language, snapshot)
        words, self.language = recognise(track, load_whisper(snapshot, self._device), language)
        return words
