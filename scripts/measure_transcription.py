"""Word errors beside batched faster-whisper in 8 bits: the figures of docs/transcription.md.

    python scripts/measure_transcription.py data [SIZE]

`data` holds the packs conversations and speechocean762. The readers are adults of its train and dev splits, seven to a
recording.
"""

import sys
import tempfile
from pathlib import Path

from lowtone.benchmarks.transcription import FasterWhisper, join, our_text, word_error_rate
from lowtone.readers import load_study
from lowtone.readers.options import DEFAULT_WHISPER


def readers(pack):
    first = {}
    for interview in load_study(pack).interviews:
        if interview.split != "test" and float(interview.columns["age"]) >= 18:
            first.setdefault(interview.subject, interview)
    return [list(first.values())[start::10][:7] for start in range(6)]


if __name__ == "__main__":
    data, size = Path(sys.argv[1]), [*sys.argv, DEFAULT_WHISPER][2]
    call = [interview for interview in load_study(data / "conversations").interviews if interview.turns]
    with tempfile.TemporaryDirectory() as folder:
        peer = FasterWhisper(size, Path(folder))
        for label, groups in (("a telephone call", [call]), ("learners reading", readers(data / "speechocean762"))):
            paths = [Path(folder, f"{label} {number}.wav") for number in range(len(groups))]
            said = [join(group, path) for group, path in zip(groups, paths, strict=True)]
            ours = word_error_rate(said, [our_text(path, size) for path in paths])
            theirs = word_error_rate(said, [peer.text(path, 8) for path in paths])
            print(f"{label}, {len(' '.join(said).split())} words: lowtone {ours:.1%}, faster-whisper {theirs:.1%}")
