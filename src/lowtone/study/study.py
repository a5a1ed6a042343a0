"""A set of interviews, with what went wrong while reading them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from lowtone.errors import UsageError
from lowtone.study.display import html_table
from lowtone.study.interview import Interview
from lowtone.study.problem import Problem


@dataclass(frozen=True, repr=False)
class Study:
    """An interview with an error stays listed, so that `check` can show it; `usable` leaves it out."""

    interviews: tuple[Interview, ...]
    problems: tuple[Problem, ...] = ()
    folder: Path | None = None  # where transcripts that lowtone makes are kept

    @property
    def usable(self) -> tuple[Interview, ...]:
        refused = {problem.id for problem in self.problems if problem.severity == "error"}
        return tuple(interview for interview in self.interviews if interview.id not in refused)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for interview in self.interviews for name in interview.columns))

    def column(self, name: str) -> str:
        """The study's own spelling of a label or attribute column."""
        if name in self.columns:
            return name
        matches = [column for column in self.columns if column_key(column) == column_key(name)]
        if len(matches) != 1:
            where = f"The manifest in {self.folder}" if self.folder else "The study"
            raise UsageError(f"{where} has no column '{name}'. Name one of: {', '.join(self.columns) or '(none)'}.")
        return matches[0]

    def columns_named(self, names: str | Iterable[str]) -> list[str]:
        """The study's own spelling of one name or several, each once."""
        names = [names] if isinstance(names, str) else list(names)
        if not all(isinstance(name, str) for name in names):
            raise UsageError('Give a column by its name, such as "phq9", and not by its values.')
        return list(dict.fromkeys(map(self.column, names)))

    def __repr__(self) -> str:
        people = len({interview.subject for interview in self.interviews})
        return f"<Study: {len(self.interviews)} interviews of {people} people, {len(self.problems)} problems>"

    def _repr_html_(self) -> str:
        rows = []
        for split in dict.fromkeys(interview.split for interview in self.interviews):
            group = [interview for interview in self.interviews if interview.split == split]
            with_audio, with_words = sum(bool(i.audio) for i in group), sum(i.has_words for i in group)
            rows.append((split or "no split", len({i.subject for i in group}), len(group), with_audio, with_words))
        caption = f"Study with columns {', '.join(self.columns) or '(none)'}; {len(self.problems)} problems"
        return html_table(caption, ("Split", "People", "Interviews", "With audio", "With words"), rows)


@lru_cache(maxsize=2**13)  # each row of a wide sheet has the same headings
def column_key(name: str) -> str:
    """What is left of a heading without case, spaces and punctuation: `PHQ-9` and `phq9` are one column."""
    return "".join(character for character in name.casefold() if character.isalnum())
