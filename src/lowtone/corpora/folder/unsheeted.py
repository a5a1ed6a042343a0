"""With no sheet, the files' names alone say who the people are and which visits they came to."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date

from lowtone.corpora.folder.identify import Claims, Doubts, IdInName, Likeness
from lowtone.corpora.folder.matching import Placed, counts_visits, named_visits
from lowtone.corpora.folder.rows import SheetRow
from lowtone.corpora.folder.sheet import Sheet
from lowtone.corpora.folder.sources import Source, bare_name
from lowtone.corpora.folder.vocabulary import NOT_THE_INTERVIEW, PERSON, RECORDERS, is_among, is_harmless
from lowtone.readers.files import natural_key
from lowtone.readers.names.tokens import Token, loose, spelling
from lowtone.readers.names.visit_sequence import in_order
from lowtone.readers.names.visit_words import SERIAL_DIGITS, Marks, find_marks, unmarked, visit_name
from lowtone.readers.roles.names import role_of_name

Span = tuple[int, int]

_MOST_VISITS = 8  # `site1_01` to `site1_40` are a site's people
_LONGEST_PREFIX = 4  # letters that a separator parts from their number, as in `MDD_07`


def claims_from_names(sources: Sequence[Source]) -> tuple[Claims, Doubts]:
    """A code such as `P07` is the person; failing that, the numbers; failing those, the words that differ."""
    codes = {source: _codes(source) for source in sources}
    spelled = {source: {_key(source, span) for span in spans} for source, spans in codes.items()}
    counts = Counter(text for source in sources for text in {*spelled[source], *(t.value for t in source.tokens)})
    everywhere = {text for text, count in counts.items() if count == len(sources) > 1}
    # What every name holds is the study's, unless nothing else is left: then they are all one person's.
    study_code = any(own - everywhere for own in spelled.values())
    places, doubts = {}, {}
    for source in sources:
        spans = [span for span in codes[source] if _key(source, span) not in everywhere]
        spans = spans or [s for s in codes[source] if not study_code and source.tokens[s[0]].text in (*PERSON, "s")]
        spans = [span for span in spans if source.tokens[span[0]].text in PERSON] or spans
        if len(people := list(dict.fromkeys(_key(source, span) for span in spans))) > 1:
            doubts[source] = f"it could be {people[0]}'s or {people[1]}'s"
        else:
            places[source] = [place for span in spans for place in range(*span)] or _telling(source.tokens, everywhere)
            codes[source] = spans
    uncoded = _without_visit_numbers({source: own for source, own in places.items() if not codes[source]})
    first: dict[str, str] = {}
    claims = {}
    for source, own in (places | uncoded).items():
        written = _as_written(source, range(*codes[source][0]) if codes[source] else own)
        rest = tuple(token for place, token in enumerate(source.tokens) if own and place not in own)
        depth = source.tokens[own[0]].depth if own else 0
        claims[source] = IdInName(first.setdefault(loose(written), written), Likeness.SAME, written, rest, depth)
    return claims, doubts


def sheet_from_names(claims: Claims) -> tuple[Sheet, list[Placed]]:
    """A row for each person and visit. Where the names have no word for visits, dates tell them apart."""
    marks = named_visits(claims)
    days: dict[str, set[date | None]] = defaultdict(set)
    for source, claim in claims.items():
        days[claim.id] |= {source.day} - {None}
    dated = not any(marks.values()) and any(len(own) > 1 for own in days.values())
    # Of two numbers, as in `12 - 07`, one may only count interviews. Then nobody is named, and training asks.
    crowded = any(len(re.findall(r"\d+", claim.id)) > 1 for claim in claims.values())
    occasions = {(claim.id, marks[source], source.day if dated else None) for source, claim in claims.items()}
    names_people = not crowded or len(occasions) > len({claim.id for claim in claims.values()})
    visits: dict[str, Marks] = {}
    rows: dict[tuple[str, str], SheetRow] = {}
    placed = []
    for source, claim in claims.items():
        day = source.day or (next(iter(days[claim.id])) if len(days[claim.id]) == 1 else None)
        label = str(day or "") if dated else visit_name(marks[source])
        visits |= {label: marks[source]} if marks[source] else {}
        row = rows.setdefault((claim.id, label), SheetRow(0, claim.id, claim.id if names_people else "", label))
        placed.append(Placed(source, row, "name", marks=marks[source], agreed=marks[source]))
    order = in_order(sorted(visits, key=natural_key))
    rank = {label: place for place, label in enumerate(order)}
    ordered = sorted(rows.values(), key=lambda row: (natural_key(row.id), rank.get(row.visit, -1), row.visit))
    return Sheet(ordered, {label: visits[label] for label in order}, dated), placed


def _key(source: Source, span: Span) -> str:
    return spelling(source.tokens[slice(*span)], zeros=False)


def _codes(source: Source) -> list[Span]:
    """Letters with their number, and with whatever is glued to it: `P07`, `HC_07`, `participant 7`, `P07b`."""
    tokens = source.tokens
    marks = find_marks(tokens)
    free = set(unmarked(tokens, marks))
    spans: list[Span] = []
    for place in sorted(free):
        word = tokens[place - 1]
        if tokens[place].kind != "number" or place - 1 not in free or word.kind != "word":
            continue
        # Not the name of `anna_1`.
        is_short = len(word.text) <= _LONGEST_PREFIX and (
            len(tokens[place].text) > 2 or word.text.upper() in source.name
        )
        is_prefix = (tokens[place].glued or is_short) and not is_harmless(word)
        if word.depth != tokens[place].depth or not (word.text in PERSON or is_prefix) or word.text in RECORDERS:
            continue
        end = place + 1
        while end in free and tokens[end].glued and not (len(tokens[end].text) > 1 and is_harmless(tokens[end])):
            end += 1
        if not spans or spans[-1][1] < place:
            spans.append((place - 1, end))
    if spans or any(tokens[place].kind == "number" for place in free):
        return spans
    # With no other number, S07 is a subject and not a session.
    return [(mark.start, mark.end) for mark in marks if tokens[mark.start].text == "s"][:1]


def _telling(tokens: Sequence[Token], everywhere: set[str]) -> list[int]:
    """The numbers with the words before them or, with no number, the words."""
    places = [
        place
        for place in unmarked(tokens, find_marks(tokens))
        if (token := tokens[place]).kind != "date"
        and not (is_harmless(token) or is_among(token.text, NOT_THE_INTERVIEW))
        and not (len(token.text) > 4 and role_of_name(token.text))
    ]
    if any(tokens[place].kind == "number" and len(tokens[place].text) < SERIAL_DIGITS for place in places):
        places = [
            place for place in places if tokens[place].kind != "number" or len(tokens[place].text) < SERIAL_DIGITS
        ]
    varying = [place for place in places if tokens[place].value not in everywhere]
    if not any(tokens[place].kind == "number" for place in varying):  # `Leeds/01` and `York/01`, but not a year
        varying = [p for p in places if p in varying or (tokens[p].kind == "number" and len(tokens[p].text) < 4)]
    places = varying or places
    # A file may repeat its folder's name.
    places = [
        place
        for place in places
        if not any(tokens[o].text == tokens[place].text and tokens[o].depth < tokens[place].depth for o in places)
        or len(tokens[place].text) == 1
    ]
    numbers = [place for place in places if tokens[place].kind == "number"]
    return [p for p in places if not numbers or p in numbers or p < numbers[0]]


def _without_visit_numbers(places: dict[Source, list[int]]) -> dict[Source, list[int]]:
    """The last number of `07_1`, `07_2`, `08_1` or of `anna_1`, `anna_2`, `ben_1` counts visits."""
    people, values = {}, defaultdict(set)
    for source, own in places.items():
        tokens = source.tokens
        if own[1:] and tokens[own[-1]].text.isdecimal() and len(tokens[own[-1]].text) <= 2:
            people[source] = own[:-1]
            values[spelling([tokens[place] for place in own[:-1]], zeros=False)].add(int(tokens[own[-1]].text))
    few = all(number <= _MOST_VISITS for numbers in values.values() for number in numbers)
    repeats = any(len(numbers) > 1 for numbers in values.values())
    return places | people if few and repeats and counts_visits(values) else places


def _as_written(source: Source, places: Sequence[int]) -> str:
    """In the user's spelling. A name that tells nobody is its own id."""
    name = unicodedata.normalize("NFKC", bare_name(source.name))
    if not places:
        return f"{name.rpartition('/')[0]}/{source.segment}".strip("/") if source.segment else name
    texts = [source.tokens[place].text for place in places]
    found = re.search(r"(?<!\d)" + r"[\W_]*".join(map(re.escape, texts)) + r"(?!\d)", name, re.IGNORECASE)
    return found[0].replace("/", "_") if found else "_".join(texts)
