"""How often speech goes to the right speaker, by pyannote.metrics: the figures of docs/transcription.md.

    python scripts/measure_speakers.py data [--split dev] [--seed 0] [--only real copies joins visitor lone] [--peer]

`data` holds the packs conversations, meetings and speechocean762. The voice network was trained on speechocean762's
train split. The rules were fitted to other joins of its dev split, and to all of conversations and meetings.
`--peer` measures Resemblyzer instead, which must be installed, and which is told the number of voices.
"""

import argparse
import io
import tempfile
from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

from lowtone.readers import load_study
from lowtone.readers.audio.stream import stream_audio
from lowtone.readers.roles.names import is_unknown
from lowtone.speech.activity import RATE, speech_spans
from lowtone.speech.catalogue import TranscribeOptions
from lowtone.speech.diarization.rttm import read_rttm
from lowtone.speech.diarization.speakers import find_speakers
from lowtone.speech.diarization.voices import load_voice_encoder
from lowtone.speech.rows import make_rows, widened
from lowtone.speech.track import CELL, listen
from lowtone.speech.transcription import SPEAKERS, transcribe
from lowtone.study import Interview, Turn
from lowtone.training.device import choose_device


def sound_of(paths):
    return np.concatenate(list(stream_audio(paths, RATE)))


def real_clips(pack):
    for rttm in sorted(pack.glob("*.rttm")):
        audio = next(path for path in pack.glob(f"{rttm.stem}.*") if path.suffix in (".wav", ".flac"))
        yield sound_of([audio]), read_rttm(rttm, Interview("", "", audio=(audio,)))


def as_mp3(sound, _):
    soundfile.write(file := io.BytesIO(), sound, RATE, format="MP3", compression_level=0.9)
    return soundfile.read(io.BytesIO(file.getvalue()), dtype="float32")[0]


CHANGES = {
    "shifted": lambda sound, _: sound,
    "10 dB quieter": lambda sound, _: sound * 0.3,
    "noise 20 dB below": lambda sound, random: sound + random.normal(0, sound.std() / 10, len(sound)),
    "MP3": as_mp3,
    "first 23 s": lambda sound, _: sound[: 23 * RATE],
}


def changed(sound, turns, change, random):
    """Every copy also starts a little later."""
    late = random.uniform(0, CELL / RATE)
    sound = change(sound[int(late * RATE) :], random).astype(np.float32)
    moved = (replace(t, start=max(t.start - late, 0), end=min(t.end - late, len(sound) / RATE)) for t in turns)
    return sound, [turn for turn in moved if turn.start < turn.end]


def people_of(pack, split):
    """Each person's interviews, ordered so that neighbours are alike in gender and age."""
    people = defaultdict(list)
    for interview in sorted(load_study(pack).interviews, key=lambda i: (i.columns["gender"], float(i.columns["age"]))):
        if interview.split == split:
            people[interview.subject].append(interview)
    return list(people.values())


def sentences_of(interviews):
    """Without the silence around them, and all equally loud."""
    for interview in interviews:
        sound = sound_of(interview.audio)
        for turn in interview.turns:
            clip = sound[int(turn.start * RATE) : int(turn.end * RATE)]
            if spans := speech_spans(clip):
                clip = clip[int(spans[0].start * RATE) : int(spans[-1].end * RATE)]
                yield clip * (0.05 / clip.std())


def join(people, random):
    """They speak in random order, a sentence each but up to three for the second, for 75 s or until one runs out."""
    left, parts, turns, at, who = [list(clips) for clips in people], [], [], 0.0, 0
    while left[who] and at < 75:
        count = random.integers(1, 4) if who == 1 else 1
        for clip in left[who][:count]:
            parts += [clip, np.zeros(int(random.uniform(0.05, 1) * RATE), np.float32)]
            turns.append(Turn(str(who), "", at, at + len(clip) / RATE))
            at += (len(clip) + len(parts[-1])) / RATE
        left[who] = left[who][count:]
        who = random.choice([other for other in range(len(left)) if other != who])
    return np.concatenate(parts), turns


def with_visitor(sound, turns, clips, random):
    """Somebody else says one to three sentences, between two of the others'."""
    row, parts, said = random.integers(2, len(turns)), [], []
    at = first = turns[row].start
    for clip in clips[: random.integers(1, 4)]:
        parts += [clip, np.zeros(int(random.uniform(0.05, 1) * RATE), np.float32)]
        said.append(Turn("visitor", "", at, at + len(clip) / RATE))
        at += (len(clip) + len(parts[-1])) / RATE
    later = [replace(turn, start=turn.start + at - first, end=turn.end + at - first) for turn in turns[row:]]
    return np.insert(sound, round(first * RATE), np.concatenate(parts)), [*turns[:row], *said, *later]


def annotation(turns):
    found = Annotation()
    for row, turn in enumerate(turns):
        if not is_unknown(turn.speaker):
            found[Segment(turn.start, turn.end), row] = turn.speaker
    return found.support()


def attribution(reference, made):
    """Seconds of single-speaker time, with no collar: with the right speaker, the wrong one, and none (or in doubt)."""
    whole = Timeline([Segment(0, max(turn.end for turn in reference))])
    parts = DiarizationErrorRate(skip_overlap=True)(annotation(reference), annotation(made), uem=whole, detailed=True)
    return np.array([parts["correct"], parts["confusion"], parts["missed detection"]])


def count_voices(turns):
    return len(annotation(turns).labels())


def by_transcribing(sound, _):
    """The sound is saved anew, away from any RTTM file that lowtone would read."""
    with tempfile.TemporaryDirectory() as folder:
        soundfile.write(path := Path(folder) / "talk.wav", sound.clip(-1, 1), RATE)
        return transcribe(Interview("talk", "talk", audio=(path,)), TranscribeOptions(language="en")).turns


def by_sound_alone(sound, _):
    """For read sentences, whose words say nothing of who speaks. It spares most of the time."""
    track = listen(lambda: [sound])
    return rows_of(track, find_speakers(track, load_voice_encoder(choose_device())(track)).voices)


def by_resemblyzer(sound, voices):
    """Its embedding of the 1.6 s of speech around each third cell, in k-means clusters, on lowtone's voice activity."""
    from resemblyzer import normalize_volume
    from sklearn.cluster import KMeans

    track = listen(lambda: [sound])
    cells = np.flatnonzero(track.speech)
    speech = normalize_volume(next(track.sounds([cells])), -30, increase_only=True)
    _, vectors, parts = resemblyzer_encoder().embed_utterance(speech, return_partials=True, rate=RATE / CELL / 3)
    found = KMeans(voices, n_init=10, random_state=0).fit_predict(vectors)
    middles = np.array([(part.start + part.stop) / 2 / CELL for part in parts])
    return rows_of(track, found[np.abs(np.arange(len(cells))[:, None] + 0.5 - middles).argmin(1)])


@cache
def resemblyzer_encoder():
    from resemblyzer import VoiceEncoder

    return VoiceEncoder("cpu", verbose=False)


def rows_of(track, voices):
    return widened(make_rows(np.flatnonzero(track.speech), voices, SPEAKERS, []), track.seconds)


def measure(name, cases, system):
    """Each case is a sound and its true turns."""
    results, each = [], []
    for sound, reference in cases:
        made = system(sound, count_voices(reference))
        results.append(seconds := attribution(reference, made))
        each.append(f"{seconds[0] / seconds.sum():.0%} ({count_voices(made)}/{count_voices(reference)})")
    total = np.sum(results, axis=0)
    right, wrong, missed = total / total.sum()
    print(f"{name}: right {right:.1%}, wrong {wrong:.1%}, with nobody {missed:.1%} of {total.sum():.0f} s")
    print("  each, with voices found/present:", *each, flush=True)


def measure_joins(people, random, system):
    sentences = [list(sentences_of(interviews)) for interviews in people]
    for kind, order in (("alike", sentences), ("random", [sentences[i] for i in random.permutation(len(people))])):
        for voices in (2, 3, 4):
            groups = (order[first : first + voices] for first in range(0, len(people) - voices + 1, voices))
            measure(f"joins of {voices}, {kind}", (join(group, random) for group in groups), system)


def measure_visitor(people, random):
    """Each reader is the participant four times. Twice the visitor is a neighbour in gender and age."""
    sentences = [list(sentences_of(interviews)) for interviews in people]
    for kind, reach in (("alike", 2), ("random", len(people))):
        seconds = np.zeros(5)
        for own in [*range(len(people))] * 2:
            others = [other for other in random.permutation(len(people)) if other != own]
            visitor = next(other for other in others if abs(other - own) <= reach)
            pair = sentences[random.choice([other for other in others if other != visitor])], sentences[own]
            sound, turns = with_visitor(*join(pair, random), sentences[visitor], random)
            reference = annotation(turns)
            shared = reference * annotation(by_sound_alone(sound, 3))  # the interviewer, the participant, the visitor
            main = shared[:2].argmax(1)
            said = map(reference.label_duration, ("visitor", "1"))
            seconds += [shared[2, np.unique(main)].sum(), shared[2, main[1]], shared[1, main[1]], *said]
        to_either, to_participant, kept, visited, own = seconds
        print(
            f"visitor, {kind}: of {visited:.0f} s, {to_either / visited:.1%} go to a main speaker and "
            f"{to_participant / visited:.1%} to the participant, who loses {1 - kept / own:.1%} of {own:.0f} s",
            flush=True,
        )


def measure_lone(people):
    alone = [interview.audio for interviews in people for interview in interviews]
    whole = [[path for interview in interviews for path in interview.audio] for interviews in people]
    for name, recordings in (("recordings", alone), ("people, all recordings joined", whole)):
        split = [paths[0].stem for paths in recordings if count_voices(by_sound_alone(sound_of(paths), 1)) > 1]
        print(f"split: {len(split)} of {len(recordings)} {name}", *split, flush=True)


def main():
    topics = ("real", "copies", "joins", "visitor", "lone")
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="dev")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=topics, default=topics)
    parser.add_argument("--peer", action="store_true")
    asked = parser.parse_args()
    for pack in ("conversations", "meetings"):
        clips, system = list(real_clips(asked.data / pack)), by_resemblyzer if asked.peer else by_transcribing
        if "real" in asked.only:
            measure(pack, clips, system)
        random = np.random.default_rng(asked.seed)
        for name, change in CHANGES.items() if "copies" in asked.only else ():
            measure(f"{pack}, {name}", (changed(*clip, change, random) for clip in clips), system)
    people = people_of(asked.data / "speechocean762", asked.split)
    if "joins" in asked.only:
        measure_joins(people, np.random.default_rng(asked.seed), by_resemblyzer if asked.peer else by_sound_alone)
    if "visitor" in asked.only and not asked.peer:
        measure_visitor(people, np.random.default_rng(asked.seed))
    if "lone" in asked.only and not asked.peer:
        measure_lone(people)


if __name__ == "__main__":
    main()
