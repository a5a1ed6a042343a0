"""Make the synthetic study that `lowtone demo` uses: `python scripts/make_demo_study.py [FOLDER]`. Needs espeak-ng.

Each invented person has a PHQ-8 score. The wording of their answers, their pace, pauses and pitch range follow it;
their voice and accent do not.
"""

import io
import random
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from lowtone.storage import csv_text, write_text
from lowtone.study import Interview
from lowtone.study.splits import make_splits

PEOPLE = 45
HIGHEST_SCORE = 24
ESPEAK_RATE = 22_050
BITS_PER_SECOND = 16_000
ACCENTS = ("en-gb", "en-us", "en-gb-x-rp", "en-gb-scotland", "en-us-nyc")
VARIANTS = {"female": ("f1", "f2", "f3", "f4", "f5"), "male": ("m1", "m2", "m3", "m4", "m6", "m7")}
OPENERS = ("", "", "", "", "Well, ", "Um, ", "Oh, ")
WORDING = tomllib.loads(Path(__file__).with_name("demo_wording.toml").read_text(encoding="utf-8"))
TURN_COLUMNS = ("speaker", "text", "start", "end", "relevant")

Pair = tuple[str, str, int]  # question, answer, whether the answer concerns a symptom
Row = tuple[str, str, float, float, int]


@dataclass(frozen=True)
class Voice:
    name: str
    words_per_minute: int
    pitch: int
    range_percent: int
    pause: float  # seconds, at a comma and before an answer


INTERVIEWER = Voice("en-us+f3", 175, 62, 100, 0.1)


def choose_voice(score: int, gender: str, chance: random.Random) -> Voice:
    severity = score / HIGHEST_SCORE
    return Voice(
        name=f"{chance.choice(ACCENTS)}+{chance.choice(VARIANTS[gender])}",
        words_per_minute=round(185 - 50 * severity + chance.gauss(0, 5)),
        pitch=chance.randint(38, 56),
        range_percent=max(10, round(130 - 105 * severity + chance.gauss(0, 8))),
        pause=max(0.1, 0.2 + 0.8 * severity + chance.gauss(0, 0.06)),
    )


def choose_pairs(score: int, chance: random.Random) -> list[Pair]:
    pairs = [
        (chance.choice(t["questions"]), chance.choice(t["answers"]), 0) for t in chance.sample(WORDING["small_talk"], 2)
    ]
    for topic in chance.sample(WORDING["symptom"], 3):
        level = min(3, max(0, round(score / 7 + chance.gauss(0, 0.3))))
        answer, opener = chance.choice(topic["levels"][level]), chance.choice(OPENERS)
        if opener and not answer.startswith(("I ", "I'")):
            answer = answer[0].lower() + answer[1:]
        pairs.append((chance.choice(topic["questions"]), opener + answer, 1))
    chance.shuffle(pairs)
    return pairs


def speak(text: str, voice: Voice) -> np.ndarray:
    paused = text.replace(", ", f', <break time="{voice.pause * 700:.0f}ms"/>')
    markup = f'<speak><prosody range="{voice.range_percent}%">{paused}</prosody></speak>'
    options = ["-v", voice.name, "-s", str(voice.words_per_minute), "-p", str(voice.pitch)]
    wave = subprocess.run(["espeak-ng", "-m", "--stdout", *options, markup], capture_output=True, check=True).stdout
    samples = np.trim_zeros(np.frombuffer(wave[44:], np.int16)).astype(np.float32)
    return 0.6 * samples / np.abs(samples).max()


def record(pairs: list[Pair], voice: Voice, path: Path, chance: random.Random) -> list[Row]:
    pieces: list[np.ndarray] = []
    rows = []
    for question, answer, relevant in pairs:
        for speaker, text, speaking, gap, mark in (
            ("Interviewer", question, INTERVIEWER, 0.45, 0),
            ("Participant", answer, voice, 0.15 + voice.pause * chance.uniform(0.8, 1.2), relevant),
        ):
            pieces.append(np.zeros(round(gap * ESPEAK_RATE), np.float32))
            start = sum(map(len, pieces)) / ESPEAK_RATE
            pieces.append(speak(text, speaking))
            rows.append((speaker, text, round(start, 2), round(start + len(pieces[-1]) / ESPEAK_RATE, 2), mark))
    samples = np.concatenate([*pieces, np.zeros(ESPEAK_RATE // 2, np.float32)])
    room = np.random.default_rng(chance.getrandbits(32)).normal(0, 0.0006, len(samples))
    write_opus((samples + room).astype(np.float32), path)
    return rows


def write_opus(samples: np.ndarray, path: Path) -> None:
    encoded = io.BytesIO()
    with av.open(encoded, "w", format="ogg", options={"fflags": "+bitexact"}) as container:
        stream = container.add_stream("libopus", rate=16_000, layout="mono")
        stream.bit_rate = BITS_PER_SECOND
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = ESPEAK_RATE, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encoded.getvalue())


def main(folder: Path) -> None:
    chance = random.Random(0)
    spread = [round(23 * (place / (PEOPLE - 1)) ** 1.2) for place in range(PEOPLE)]
    scores = {f"demo{number:02}": score for number, score in enumerate(chance.sample(spread, PEOPLE), 1)}
    manifest, turns = [], []
    for place, interview in enumerate(make_splits([Interview(name, name) for name in scores], scores, seed=0)):
        name, gender = interview.id, ("female", "male")[place % 2]
        audio = f"audio/{name}.ogg"
        rows = record(
            choose_pairs(scores[name], chance), choose_voice(scores[name], gender, chance), folder / audio, chance
        )
        turns += [(name, *row) for row in rows]
        manifest.append((name, name, audio, scores[name], gender, interview.split))
    unseen = WORDING["unseen"]
    voice = choose_voice(unseen["score"], "male", chance)
    rows = record(unseen["pairs"], voice, folder / "unseen/new-interview.ogg", chance)
    for name, header, table in (
        ("manifest.csv", ("id", "subject", "audio", "phq8", "gender", "split"), manifest),
        ("turns.csv", ("id", *TURN_COLUMNS), turns),
        ("unseen/new-interview.csv", TURN_COLUMNS, rows),
    ):
        write_text(folder / name, csv_text(header, table), overwrite=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "src/lowtone/demo_study")
