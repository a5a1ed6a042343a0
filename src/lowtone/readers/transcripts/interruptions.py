"""Another speaker inside a row: an overlap between double slashes, or a label in the middle of the words."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from lowtone.readers.options import speaker_key
from lowtone.readers.roles.names import is_usual_label, roles_of_initials
from lowtone.readers.transcripts.labels import Label, may_be_speaker
from lowtone.study import Turn

_NAME = r"(?:(?:Dr|Mr|Mrs|Ms|Prof)\. )?\w[\w'’-]{0,24}(?: \w[\w'’-]{0,24}){0,2}"
# noScribe, and the rules that f4's users follow: `//S00: words //`. An overlap may end at the next, or with its row.
_OVERLAP = re.compile(rf"(?<![:/])// ?({_NAME}): ?(.*?)(?://(?! ?{_NAME}:)|(?=//)|$)")
# `(I: mhm)`, or `(I: Oh (laughs) dear.)`
_IN_BRACKETS = re.compile(rf"[(\[]({_NAME}): ?((?:[^()\[\]]|[(\[][^()\[\]]{{1,40}}[)\]]){{1,300}})[)\]]")
_INTERVIEWER = {"i", "iv", "int", "interviewer"}
_LABEL = re.compile(rf"(?:^|(?<=[.?!…。？！\])\"”—]))[ *]{{0,3}}(?:\[(?={_NAME}\]))?({_NAME})\]?[:：](?![\d/])\** ?")


def split_interruptions(turns: Sequence[Turn]) -> Sequence[Turn]:
    if not any(":" in turn.text or "：" in turn.text for turn in turns):
        return turns
    written = {speaker_key(name): name for name in dict.fromkeys(turn.speaker for turn in turns) if name}
    speakers = set(written)
    if len(speakers) < 2:
        # A whole dialogue in one paragraph, or under the name of whoever recorded it.
        labels = Counter(
            name for turn in turns if ":" in turn.text or "：" in turn.text for name in _LABEL.findall(turn.text)
        )
        is_unnamed = not any(map(is_usual_label, speakers))
        names = {
            speaker_key(name)
            for name, count in labels.items()
            if is_usual_label(name) or (count > 1 and is_unnamed and may_be_speaker(name))
        }
        takes_turns = bool(speakers & set(map(speaker_key, labels))) or all(map(is_usual_label, names))
        if len(names - speakers) > 1 or (speakers and takes_turns) or roles_of_initials([*speakers, *names]):
            speakers |= names
    written = {key: written.get(key, key) for key in speakers}
    return [piece for turn in turns for piece in _pieces(turn, written)]


def _pieces(turn: Turn, speakers: Mapping[str, str]) -> Iterator[Turn]:
    """The row's time is shared among them by their length."""
    parts = list(_parts(turn, speakers)) if ":" in turn.text or "：" in turn.text else []
    if len(parts) < 2:
        yield turn
        return
    parts = [Label(name, words.strip()) for name, words in parts if words.strip()]
    total, passed = sum(len(part.words) for part in parts), 0
    for name, words in parts:
        start, end = turn.start, turn.end
        if turn.start is not None and turn.end is not None:
            start, end = (
                round(turn.start + (turn.end - turn.start) * at / total, 3) for at in (passed, passed + len(words))
            )
        passed += len(words)
        yield replace(
            turn, speaker=name, text=words, start=start, end=end, role=turn.role if name == turn.speaker else None
        )


def _parts(turn: Turn, speakers: Mapping[str, str]) -> Iterator[Label]:
    text = turn.text
    found = [
        *((m, m[1]) for m in _OVERLAP.finditer(text)),
        *((m, name) for m in _IN_BRACKETS.finditer(text) if (name := _interjector(m, turn, speakers)) is not None),
        *((m, m[1]) for m in _LABEL.finditer(text) if speaker_key(m[1]) in speakers),
    ]
    speaker, position = turn.speaker, 0
    for match, name in sorted(found, key=lambda pair: pair[0].start()):
        if match.start() >= position:
            yield Label(speaker, text[position : match.start()])
            if match.re is _LABEL:
                speaker = name
            else:
                yield Label(name, match[2])
            position = match.end()
    yield Label(speaker, text[position:])


def _interjector(brackets: re.Match[str], turn: Turn, speakers: Mapping[str, str]) -> str | None:
    """Typists shorten a name in brackets. Empty for someone unknown, and None where it is nobody else's speech."""
    name, key = brackets[1], speaker_key(brackets[1])
    if key in speakers:
        return name
    is_annotation = brackets[0][0] == "[" or turn.text.endswith("(", 0, brackets.start())
    if is_annotation or not name[0].isupper() or not re.match(r"\W*[^\W\d]", brackets[2]):
        return None
    meant = [full for other, full in speakers.items() if _is_short_for(key, other)]
    if len(others := [full for full in meant if speaker_key(full) != speaker_key(turn.speaker)]) == 1:
        return others[0]
    if key in _INTERVIEWER:
        return "Interviewer"
    is_own = meant and not others
    return "" if not is_own and (is_usual_label(name) or re.fullmatch(r"[A-Z]\d?", name)) else None


def _is_short_for(short: str, name: str) -> bool:
    """Its first letter, its initials or one of its words."""
    words = re.findall(r"\w+", name[:100])
    return short in (name[:1], "".join(word[0] for word in words), *words)
