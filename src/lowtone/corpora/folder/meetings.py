"""The files of one interview: its best recording and transcript, or their parts in order."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from lowtone.corpora.delivery import Delivery, first_few, format_rank, same_content
from lowtone.corpora.folder.identify import Claims
from lowtone.corpora.folder.sources import Source
from lowtone.corpora.folder.vocabulary import FORM, is_among
from lowtone.errors import InputError
from lowtone.readers.files import natural_key
from lowtone.readers.names.visit_words import find_marks, unmarked, visit_marks
from lowtone.readers.roles.names import role_of_name
from lowtone.readers.studies.versions import choose_version
from lowtone.study import Role


class Take(NamedTuple):
    """What tells one stretch of an interview from another, whatever form it is saved in."""

    parts: tuple[int, ...]
    segment: str
    words: tuple[str, ...]


def choose_files(
    delivery: Delivery, interview: str, sources: Sequence[Source], claims: Claims, *, join: bool
) -> tuple[list[Source], list[Source]]:
    """The recordings and the transcripts. Raises InputError if they may be of more than one interview."""
    takes = {source: _take(source, claims) for source in sources}
    _require_one_occasion(sources, claims, join)
    tracks = {source: _role(takes[source]) for source in sources if source.is_media}
    # Of a track for each speaker, the participant's is the one to hear.
    heard = [source for source, role in tracks.items() if role != "interviewer" or "participant" not in tracks.values()]
    media = {take: _best_recording(delivery, group) for take, group in _by_take(heard, takes).items()}
    texts = {}
    for take, group in _by_take([source for source in sources if not source.is_media], takes).items():
        with delivery.refusing(interview):
            texts[take] = _best_transcript(delivery, interview, group)
    readable = list(texts.values())
    by_speaker = set(map(_role, texts)) == {"participant", "interviewer"} and len(texts) == 2
    by_speaker |= all(source.path.suffix.lower() == ".textgrid" for source in texts.values())
    if not join and not by_speaker:
        texts = {take: source for take, source in texts.items() if take in media} or texts
    for found, kind in ((media, "recordings"), (texts, "transcripts")):
        if len(found) > 1 and not (join or (by_speaker and found is texts) or _are_parts(list(found))):
            raise InputError(
                f"It has one row in the sheet and {len(found)} {kind}: {first_few([s.name for s in found.values()])}. "
                "If they are visits, give each its row and name the column with --visit. If they are parts, pass "
                "--join. To take only some, use --only."
            )
    _require_same_parts(media, texts)
    for source in readable:
        if takes[source] not in texts:
            delivery.warn(interview, f"{source.name} is not used: the transcript named like the recording is.")
    return list(media.values()), list(texts.values())


def side_of(source: Source, claims: Claims) -> Role | None:
    """The speaker whose file it is, where each has one."""
    return _role(_take(source, claims))


def _take(source: Source, claims: Claims) -> Take:
    rest = claims[source].rest
    marks = [mark for mark in find_marks(rest) if mark.family != "other"]
    left = [rest[place] for place in unmarked(rest, marks) if rest[place].kind != "date"]
    words = [token.value for token in left if not is_among(token.text, FORM)]
    parts = tuple(mark.number or 0 for mark in marks if mark.family == "part")
    times = [token.text for token in rest if token.kind == "date" and not token.text.startswith("gmt")]
    # A meeting that dropped and was started again has a second folder, with a later time.
    return Take(
        parts,
        " ".join((*times, source.segment)).strip() if source.segment else "",
        (*dict.fromkeys(words), source.copy),
    )


def _role(take: Take) -> Role | None:
    roles = {role_of_name(word) for word in take.words if len(word) > 1} - {None}
    return roles.pop() if len(roles) == 1 else None


def _require_one_occasion(sources: Sequence[Source], claims: Claims, join: bool) -> None:
    days = [source.day for source in sources if source.day and source.is_media] or [s.day for s in sources if s.day]
    named = {marks for source in sources if (marks := visit_marks(claims[source].rest)) and marks[0].unit}
    visits = {(mark.unit if mark.family != "name" else "", mark.order) for marks in named for mark in marks}
    differ = len(named) > 1 and len(visits) > len({unit for unit, _ in visits})
    if not join and (differ or len(set(days)) > 1):
        raise InputError(
            f"It has one row in the sheet and files of several visits: {first_few([s.name for s in sources])}. "
            "Give each visit its row and name the column with --visit, or take one visit with --only. If they are "
            "parts, pass --join."
        )


def _by_take(sources: Sequence[Source], takes: dict[Source, Take]) -> dict[Take, list[Source]]:
    """The takes in order, each with its files, the best format first. A second download of a file counts once."""
    distinct: list[Source] = []
    for source in sorted(sources, key=lambda source: (source.copy, len(source.name))):
        twins = (other for other in distinct if takes[other][:2] == takes[source][:2])
        if not any(same_content(source.path, other.path) for other in twins):
            distinct.append(source)
    groups = defaultdict(list)
    for source in distinct:
        groups[takes[source]].append(source)
    best = {}
    for take in sorted(groups, key=lambda t: (t.parts, natural_key(t.segment), natural_key(groups[t][0].name))):
        # Zoom's live captions name nobody, and each of its views has the same sound.
        group = [source for source in groups[take] if ".cc." not in source.name.lower()] or groups[take]
        best[take] = sorted(group, key=lambda source: format_rank(source.path))[: 1 if take.segment else None]
    return best


def _best_recording(delivery: Delivery, group: Sequence[Source]) -> Source:
    delivery.only([source.path for source in group])
    if group[1:]:
        delivery.read.append(f"Taken as other formats of {group[0].name}: {first_few([s.name for s in group[1:]])}")
    return group[0]


def _best_transcript(delivery: Delivery, interview: str, group: Sequence[Source]) -> Source:
    best, notices = choose_version({source.path: source.name for source in group}, delivery.encoding)
    for notice in notices:
        delivery.warn(interview, notice)
    return next(source for source in group if source.path == best)


def _are_parts(takes: Sequence[Take]) -> bool:
    return len({take.words for take in takes}) == 1 and all(take.parts or take.segment for take in takes)


def _require_same_parts(media: dict[Take, Source], texts: dict[Take, Source]) -> None:
    """A transcript's times count from the start of its own part, so no part's may be missing."""
    recorded, written = ([take[:2] for take in takes] for takes in (media, texts))
    of_parts = any(map(any, written)) if len(media) > 1 else len(set(written)) > 1
    if media and of_parts and recorded != written:
        names = first_few([source.name for source in (*media.values(), *texts.values())])
        raise InputError(f"Its recordings and transcripts do not cover the same parts: {names}. Add or remove a file.")
