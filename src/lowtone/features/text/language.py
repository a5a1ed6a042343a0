"""Which language an interview is in, to choose an encoder and to refuse what it cannot read."""

from collections import Counter
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from typing import Any

from lowtone.storage.memory import remembered
from lowtone.study import Interview

_CHARACTERS_READ = 1500
_FEWEST_BYTES = 60  # shorter texts are often misjudged
_LIKELY = 0.6
_RULED_OUT = 1e-4
_USUAL_SHARE = 0.02


def study_languages(interviews: Iterable[Interview]) -> list[str]:
    """The languages of a study, the commonest first. Strays are left out."""
    texts = [_words(interview) for interview in interviews]
    counts = Counter(code for text in texts for code, chance in _chances(text).items() if chance >= _LIKELY)
    if not counts:  # each interview is too short to tell alone
        counts.update(list(_chances(" ".join(texts)[:_CHARACTERS_READ]))[:1] or ["en"])
    return [code for code, count in counts.most_common() if count > _USUAL_SHARE * counts.total()]


def foreign_language(interview: Interview, known: list[str]) -> str | None:
    """Why a model that was trained on `known` cannot read this interview, if so."""
    chances = _chances(_words(interview))
    if not chances or chances.keys() & known:
        return None
    return f"its words are in another language ('{next(iter(chances))}') than the training data ('{', '.join(known)}')"


def _words(interview: Interview) -> str:
    """The participant's; or everyone's, where a few words such as "mm-hmm" are all that they say."""
    own = " ".join(interview.turns[row].text for row in interview.participant_rows)[:_CHARACTERS_READ].lower()
    if len(" ".join(set(own.split())).encode()) >= _FEWEST_BYTES:
        return own
    return " ".join(dict.fromkeys(turn.text for turn in interview.turns))[:_CHARACTERS_READ].lower()


def _chances(text: str) -> dict[str, float]:
    """The languages that are not ruled out, by ISO 639 code, the likeliest first."""
    if len(text.encode()) < _FEWEST_BYTES:
        return {}

    def identify() -> dict[str, float]:
        return {code: chance for code, chance in start_identifier().result().rank(text) if chance > _RULED_OUT}

    return remembered(("language", text), identify)


@lru_cache(maxsize=1)
def start_identifier() -> Future[Any]:
    """It takes half a second to unpack. Started early, it does so on another core while torch is imported."""
    return ThreadPoolExecutor(1).submit(_load_identifier)


def _load_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
