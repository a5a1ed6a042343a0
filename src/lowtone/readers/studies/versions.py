"""Transcripts that compete for one interview: exports of the same words, a corrected version, or another's."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from lowtone.errors import InputError
from lowtone.readers.transcripts import read_transcript
from lowtone.study import Turn

_PIECE = 8  # letters; words would not do for scripts without spaces
_LEAST_PIECES, _LEAST_SHARED = 300, 0.2


def choose_version(names: Mapping[Path, str], encoding: str | None) -> tuple[Path, list[str]]:
    """The first that names its speakers, or the richest export of the same words, with notices about those that differ.

    `names` holds the files in order of preference. Raises InputError where the choice is not clear.
    """
    versions, faults = {}, []
    for path in names:
        try:
            versions[path] = read_transcript(path, encoding=encoding)
        except InputError as error:
            faults.append(str(error))
    if not versions:
        raise InputError(faults[0])
    if len(names) == 1:
        return next(iter(names)), []
    letters = {path: _letters(turns) for path, turns in versions.items()}
    first = max(versions, key=lambda path: _richness(versions[path])[0])
    ours = _pieces(letters[first]) if len(versions) > 1 else set()
    for path in (path for path in versions if path != first):
        theirs = _pieces(letters[path])
        if (least := min(len(ours), len(theirs))) >= _LEAST_PIECES and len(ours & theirs) < _LEAST_SHARED * least:
            raise InputError(
                f"{names[first]} and {names[path]} are named as one interview, and have few words in common. "
                "Move away the one that is not meant."
            )

    def agree(one: Path, other: Path) -> bool:
        sides = [_by_speaker(versions[path]) for path in (one, other)]
        return letters[one] == letters[other] and (sides[0] == sides[1] or min(map(len, sides)) < 2)

    best = max((path for path in versions if agree(first, path)), key=lambda path: _richness(versions[path]))
    if twin := next((path for path in versions if path.suffix == best.suffix and not agree(best, path)), None):
        raise InputError(f"{names[best]} and {names[twin]} differ. Move away the one that is not meant.")
    notices = [f"{names[best]} is used, since another version cannot be read: {fault}" for fault in faults]
    if differing := [names[path] for path in versions if not agree(best, path)]:
        notices.append(
            f"{names[best]} is used, and not {' or '.join(differing)}, whose words or speakers differ. "
            f"To use a corrected version, move {names[best]} away."
        )
    return best, notices


def _letters(turns: Sequence[Turn]) -> str:
    return "".join(filter(str.isalnum, "".join(turn.text for turn in turns).casefold()))


def _pieces(letters: str) -> set[str]:
    return {letters[start : start + _PIECE] for start in range(len(letters) - _PIECE)}


def _by_speaker(turns: Sequence[Turn]) -> list[str]:
    own = defaultdict(list)
    for turn in turns:
        own[turn.speaker].append(turn)
    return sorted(filter(None, map(_letters, own.values())))


def _richness(turns: Sequence[Turn]) -> tuple[bool, ...]:
    return (
        len({turn.speaker for turn in turns}) > 1,
        any(turn.role or turn.relevant is not None for turn in turns),
        any(turn.start is not None for turn in turns),
        any(turn.end is not None for turn in turns),
    )
