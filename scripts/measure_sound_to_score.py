"""How far a score from the sound alone lies from that of the true transcript. Needs piper-tts and jiwer.

    python scripts/measure_sound_to_score.py STUDY FOLDER [--whisper SIZE]... [--target COLUMN]

Two synthetic voices speak 40 of the study's dev interviews, on one channel, in a room, with overlaps. `ready` and an
`auto` that never saw these people then score them. Sound, transcripts and the model stay in FOLDER and are used again.
Synthetic voices say nothing about depression, and little about real rooms.
"""

import argparse
import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from pathlib import Path

import jiwer
import numpy as np
import soundfile
import soxr
from scipy.signal import lfilter, oaconvolve

import lowtone
from lowtone.models.model import Model
from lowtone.preparation import prepare_study
from lowtone.readers import ReadOptions, load_inputs
from lowtone.readers.options import DEFAULT_WHISPER
from lowtone.readers.transcripts import read_transcript, transcript_csv
from lowtone.study import Interview, Study, Turn

RATE = 16_000
INTERVIEWS = 40
VOICES = ("ljspeech", "john")


@cache
def load_voice(name: str):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from piper import PiperConfig, PiperVoice

    stem = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    network, config = (hf_hub_download("rhasspy/piper-voices", stem + suffix) for suffix in ("", ".json"))
    onnxruntime.set_seed(0)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(network, options)
    return PiperVoice(session, PiperConfig.from_dict(json.loads(Path(config).read_text(encoding="utf-8"))))


def say(text: str, name: str) -> np.ndarray:
    """One row, at one level and without the silence around it. Empty where it has nothing to pronounce."""
    voice = load_voice(name)
    if not (sentences := [chunk.audio_float_array for chunk in voice.synthesize(text)]):
        return np.zeros(0, np.float32)
    samples = soxr.resample(np.concatenate(sentences), voice.config.sample_rate, RATE)
    loud = np.flatnonzero(np.abs(samples) > 0.02 * np.abs(samples).max())
    samples = samples[loud[0] : loud[-1] + 1]
    return samples * (0.05 / samples.std())


def timed(
    interview: Interview, voices: dict[str, str], chance: np.random.Generator
) -> Iterator[tuple[Turn, np.ndarray]]:
    """A quarter of the replies begin before the other has finished, and half of the short ones fall inside a row."""
    last, free = Turn("", "", 0, 0.5), dict.fromkeys(voices, 0.0)
    for turn in interview.turns:
        if not len(samples := say(turn.text, voices[turn.role])):
            continue
        if turn.speaker == last.speaker:
            gap = chance.uniform(0.1, 0.7)
        elif len(turn.text.split()) <= 2 and chance.random() < 0.5:
            gap = -chance.uniform(0.2, 1.2)
        else:
            gap = chance.normal(0.25, 0.37)
        start = round(max(last.end + gap, last.start + 0.2, free[turn.role] + 0.1), 2)
        last = Turn(turn.speaker, turn.text, start, round(start + len(samples) / RATE, 2), role=turn.role)
        free[turn.role] = last.end
        yield last, samples


def in_a_room(tracks: list[np.ndarray], chance: np.random.Generator) -> np.ndarray:
    """Each voice has its own echo and level. The noise is deep, as a fan's is, and 15 to 30 dB below the speech."""
    decay = 10 ** (-3 * np.arange(RATE) / RATE / chance.uniform(0.25, 0.6))  # by 60 dB in that many seconds
    mix = np.zeros(len(tracks[0]))
    for track in tracks:
        echo = chance.normal(size=RATE) * decay * (np.arange(RATE) > RATE // 200)
        echo *= 10 ** (-chance.uniform(3, 12) / 20) / np.linalg.norm(echo)
        echo[0] = 1
        mix += oaconvolve(track, echo)[: len(mix)] * 10 ** (-chance.uniform(0, 6) / 20)
    noise = lfilter([1], [1, -0.9], chance.normal(size=len(mix)))
    mix += noise * (mix.std() / noise.std() * 10 ** (-chance.uniform(15, 30) / 20))
    return mix * (0.7 / np.abs(mix).max())


def speak(study: Study, folder: Path) -> None:
    dev = [interview for interview in study.interviews if interview.split == "dev"]
    for name in ("sound", "truth"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for place, index in enumerate(np.random.default_rng(0).permutation(len(dev))[:INTERVIEWS]):
        interview, chance = dev[index], np.random.default_rng(index)
        if (recording := folder / "sound" / f"{interview.id}.flac").exists():
            continue
        voices = {"participant": VOICES[place % 2], "interviewer": VOICES[1 - place % 2]}
        rows = list(timed(interview, voices, chance))
        tracks = {role: np.zeros(round((max(turn.end for turn, _ in rows) + 1) * RATE)) for role in voices}
        for turn, samples in rows:
            tracks[turn.role][round(turn.start * RATE) :][: len(samples)] += samples
        turns = [turn for turn, _ in rows]
        (folder / "truth" / f"{interview.id}.csv").write_text(transcript_csv(turns), encoding="utf-8", newline="")
        (folder / "truth" / f"{interview.id}.rttm").write_text(
            "".join(
                f"SPEAKER {interview.id} 1 {t.start:.2f} {t.end - t.start:.2f} <NA> <NA> {t.role} <NA> <NA>\n"
                for t in turns
            )
        )
        soundfile.write(recording, in_a_room(list(tracks.values()), chance), RATE)
        print(
            interview.id,
            f"{len(tracks['participant']) / RATE:.0f} s, the participant is {voices['participant']}",
            flush=True,
        )


def plain(word: str) -> str:
    return re.sub(r"\W", "", word.lower()) or "-"


def words_of(turns: Sequence[Turn]) -> list[tuple[str, int]]:
    """Each with its row."""
    return [(word, row) for row, turn in enumerate(turns) for word in turn.text.split()]


def with_fewer_faults(truth: Sequence[Turn], made: Sequence[Turn]) -> tuple[dict[str, list[Turn]], Counter[str]]:
    """Transcripts that add the made one's faults a kind at a time, and counts of its words."""
    said, heard = words_of(truth), words_of(made)
    aligned = jiwer.process_words(*(" ".join(plain(word) for word, _ in words) for words in (said, heard)))
    true_rows, matched, spelled = [], [], [word for word, _ in said]
    for chunk in aligned.alignments[0]:
        if chunk.type == "equal":
            spelled[chunk.ref_start_idx : chunk.ref_end_idx] = [
                w for w, _ in heard[chunk.hyp_start_idx : chunk.hyp_end_idx]
            ]
        for step in range(chunk.hyp_end_idx - chunk.hyp_start_idx):
            true_rows.append(said[min(chunk.ref_start_idx + step * (chunk.type != "insert"), len(said) - 1)][1])
            matched.append(chunk.type == "equal")
    words = [(word, row, true_row) for (word, row), true_row in zip(heard, true_rows, strict=True)]
    # A word that was never said goes with the rest of its row.
    votes, by_row = defaultdict(Counter), defaultdict(Counter)
    for (_, row, true_row), is_right in zip(words, matched, strict=True):
        for tally in (votes[made[row].speaker], by_row[row]):
            tally[truth[true_row].role] += 1 if is_right else 1e-3
    roles = {name: tally.most_common(1)[0][0] for name, tally in votes.items() if name != "Unknown"}
    true_roles = [
        truth[true_row].role if by_row[row][truth[true_row].role] >= 1 else by_row[row].most_common(1)[0][0]
        for _, row, true_row in words
    ]

    def rows(keys: Sequence[tuple[int, str | None]], texts: Sequence[str] = [word for word, _ in heard]) -> list[Turn]:
        groups = groupby(zip(keys, texts, strict=True), lambda pair: pair[0])
        return [Turn(role or "", " ".join(text for _, text in own), role=role) for (_, role), own in groups]

    stages = {
        "its punctuation": rows([(row, truth[row].role) for _, row in said], spelled),
        "+ its words": rows([(true_row, truth[true_row].role) for _, _, true_row in words]),
        "+ its rows": rows([(row, role) for (_, row, _), role in zip(words, true_roles, strict=True)]),
        "+ its speakers": rows([(row, roles.get(made[row].speaker)) for _, row, _ in words]),
    }
    chosen = {roles.get(turn.speaker) for turn in made if turn.role == "participant"}
    given = [roles.get(made[row].speaker) for _, row, _ in words]
    return stages, Counter(
        said=len(said),
        heard=len(heard),
        wrong=aligned.substitutions + aligned.deletions + aligned.insertions,
        doubted=given.count(None),
        swapped=sum(role not in (None, true) for role, true in zip(given, true_roles, strict=True)),
        wrong_person="interviewer" in chosen,
    )


def scores(model: Model, study: Study) -> dict[str, float]:
    return {assessment.id: assessment.score for assessment in model.assess_study(study).assessments}


def as_study(transcripts: dict[str, Sequence[Turn]]) -> Study:
    return Study(tuple(Interview(id_, id_, tuple(turns)) for id_, turns in transcripts.items()))


def distance(found: dict[str, float], true: dict[str, float]) -> str:
    gaps = np.array([found[id_] - true[id_] for id_ in found if id_ in true])
    if not len(gaps):
        return "none scored"
    rms, worst = np.sqrt(np.mean(gaps**2)), np.abs(gaps).max()
    return f"RMS {rms:.2f}, mean {gaps.mean():+.2f}, worst {worst:.1f}, {len(gaps)} scored"


def report(folder: Path, whisper: str, models: dict[str, Model]) -> None:
    recordings = load_inputs([folder / "sound"])
    made = prepare_study(recordings, ["text"], ReadOptions(whisper=whisper), keep=folder / whisper)
    truths = {one.id: read_transcript(folder / "truth" / f"{one.id}.csv") for one in made.interviews}
    stages, counts = defaultdict(dict), Counter()
    for interview in (interview for interview in made.interviews if interview.turns):
        own, counted = with_fewer_faults(truths[interview.id], interview.turns)
        counts += counted
        for stage, turns in own.items():
            stages[stage][interview.id] = turns
    print(
        f"\nwhisper-{whisper}: word error {counts['wrong'] / counts['said']:.1%}; of the words, "
        f"{counts['swapped'] / counts['heard']:.1%} went to the other speaker and "
        f"{counts['doubted'] / counts['heard']:.1%} to nobody; "
        f"the wrong person was taken in {counts['wrong_person']} of {len(truths)} interviews"
    )
    for reason, count in Counter(
        problem.message.split(": ", 1)[-1].split(".")[0] for problem in made.problems if problem.severity == "error"
    ).items():
        print(f"  {count} refused: {reason}")
    for name, model in models.items():
        true = scores(model, as_study(truths))
        print(f"  {name}: {len(true)} true transcripts scored, spread {np.std(list(true.values())):.1f}")
        for stage, transcripts in stages.items():
            print(f"    {stage:<18}{distance(scores(model, as_study(transcripts)), true)}")
        print(f"    {'the sound alone':<18}{distance(scores(model, made), true)}", flush=True)


def unseen_by(study: Study, target: str, folder: Path) -> Model:
    """`auto`, trained on everyone else."""
    if not (place := folder / "auto").exists():
        spoken = {one.subject for one in study.interviews if (folder / "truth" / f"{one.id}.csv").exists()}
        others = tuple(one for one in study.interviews if one.subject not in spoken)
        lowtone.train(replace(study, interviews=others), target).save(place)
    return lowtone.load_model(place)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("study", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--whisper", action="append")
    parser.add_argument("--target", help="of the `auto` model; without it, `ready` alone scores")
    arguments = parser.parse_args()
    study, folder = lowtone.load_study(arguments.study), arguments.folder
    speak(study, folder)
    models = {"ready": lowtone.load_model("ready")}
    if arguments.target:
        models["auto"] = unseen_by(study, arguments.target, folder)
    for whisper in arguments.whisper or [DEFAULT_WHISPER]:
        report(folder, whisper, models)


if __name__ == "__main__":
    main()
