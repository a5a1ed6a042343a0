import numpy as np
import pytest

from lowtone.speech.rows import IN_DOUBT, Word, make_rows
from lowtone.speech.track import CELL_SECONDS

TEXT = "How are you lately? I was not depressed at all."


@pytest.mark.parametrize(
    ("voices", "speakers"),
    [("000????111", ["Ann", "Ben"]), ("0000????11", ["Ann", "Unknown"]), ("0000??????", ["Ann", "Unknown"])],
)
def test_doubt_does_not_cut_a_sentence(voices, speakers):
    words = [Word(f" {word}", 2 * n * CELL_SECONDS, (2 * n + 2) * CELL_SECONDS) for n, word in enumerate(TEXT.split())]
    each = np.repeat([IN_DOUBT if voice == "?" else int(voice) for voice in voices], 2)
    rows = [row for row in make_rows(np.arange(len(each)), each, ["Ann", "Ben"], words) if row.text]
    assert [row.text for row in rows] == ["How are you lately?", "I was not depressed at all."]
    assert [row.speaker for row in rows] == speakers
