"""The recordings and transcripts of a folder, with what Zoom adds to their names taken off."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path, PurePosixPath

from lowtone.corpora.delivery import Delivery, first_few
from lowtone.errors import InputError
from lowtone.readers.files import MEDIA_SUFFIXES, TRANSCRIPT_SUFFIXES
from lowtone.readers.names.tokens import Token, loose, runs, spelling, tokenise
from lowtone.readers.studies.visits import read_days

_SUFFIX = re.compile(
    "(?:"
    + "|".join(map(re.escape, (*MEDIA_SUFFIXES, *TRANSCRIPT_SUFFIXES, ".zip", ".tar.gz", ".tgz", ".tar")))
    + ")+(?=/|$)",
    re.IGNORECASE,
)
_ZOOM_CLOUD = re.compile(r"GMT\d{8}-\d{6}")
_ZOOM_VIEW = re.compile(r"(?:_(?:gallery|avo|gvo|as))?_\d{3,4}x\d{3,4}|\.cutfile\.\d+|\.(?:transcript|cc)\b")
_ZOOM_LOCAL = re.compile(r"(?:^|(?<=[/_ -]))(?:(?:audio|video)(\d{8,10})|(?:zoom|audio_only)(?:_(\d{1,2}))?)$")
_COPY = re.compile(r" ?\((\d{1,2})\)(?=/|$)")
_BY_PRODUCT = re.compile(
    r"(?:^|/)Audio Record/|_separate\d+\.\w+$|(?:/|^|_saved_|_new_|new)chat(?: ?\(\d+\))?\.txt$"
    r"|GMT\d{8}-\d{6}(?![^/]*transcript)[^/]*\.txt$",
    re.IGNORECASE,
)
_PAPERWORK = {"notes", "note", "consent", "readme", "summary", "scores", "questionnaire", "protocol", "codebook"}


@dataclass(frozen=True)
class Source:
    path: Path
    name: str  # below the root
    tokens: tuple[Token, ...]
    segment: str  # Zoom's name for one stretch of recording: it starts a new one after each stop
    copy: str  # the 1 of `P07 (1).m4a`
    day: date | None = None

    @property
    def is_media(self) -> bool:
        return self.path.suffix.lower() in MEDIA_SUFFIXES


def is_interview_file(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in (*MEDIA_SUFFIXES, *TRANSCRIPT_SUFFIXES)


def bare_name(name: str) -> str:
    """A path, or a sheet's cell that names a file, without suffixes and without the view that a Zoom file shows."""
    name = _SUFFIX.sub("", name.replace("\\", "/"))
    return _ZOOM_VIEW.sub("", name) if _ZOOM_CLOUD.search(name) else name


def find_sources(delivery: Delivery, sheet: Path | None, ignore: Sequence[str]) -> tuple[list[Source], list[Source]]:
    """Those that may be interviews, and those that are passed over. The words in `ignore` leave the names."""
    ignored = set(map(loose, ignore))
    sources, paperwork, by_products = [], [], []
    for path in (path for path in delivery.files if not (sheet and path.samefile(sheet))):
        source = _source(path, delivery.name(path), ignored)
        if _BY_PRODUCT.search(source.name):
            by_products.append(source)
        elif not source.is_media and _PAPERWORK & {token.text for token in tokenise(path.stem)} - ignored:
            paperwork.append(source)
        else:
            sources.append(source)
    if by_products:
        delivery.read.append(f"Passed over as Zoom's chats and single speakers' tracks: {len(by_products)} files")
    if paperwork:
        delivery.read.append(f"Passed over as paperwork: {first_few([source.name for source in paperwork])}")
    return _dated(sources), [*paperwork, *by_products]


def _source(path: Path, name: str, ignored: set[str]) -> Source:
    bare = bare_name(name)
    copy = "".join(_COPY.findall(bare))
    bare = _COPY.sub("", bare)
    segment = stamp[0] if (stamp := _ZOOM_CLOUD.search(path.name)) else ""
    if local := _ZOOM_LOCAL.search(bare):
        segment, bare = local[1] or local[2] or "0", bare[: local.start()]
    tokens = tokenise(bare)
    spans = [span for span in runs(tokens, 8 * bool(ignored)) if spelling(tokens[slice(*span)], zeros=False) in ignored]
    # Never a piece of a code, such as the 2 of P2.
    spans = [(a, b) for a, b in spans if not (tokens[a].glued and tokens[a].kind == "number")]
    kept = tuple(token for place, token in enumerate(tokens) if not any(a <= place < b for a, b in spans))
    return Source(path, name, kept, segment, copy)


def _dated(sources: list[Source]) -> list[Source]:
    """The innermost date counts. Dates that could be day-first or month-first are not used."""
    written = [next((token.day for token in reversed(source.tokens) if token.day), "") for source in sources]
    try:
        days = read_days(written)
    except InputError:
        days = [_day_if_clear(day) for day in written]
    return [replace(source, day=day) for source, day in zip(sources, days, strict=True)]


def _day_if_clear(written: str) -> date | None:
    with suppress(InputError):
        return read_days([written])[0]
    return None
