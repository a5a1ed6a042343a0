"""The rows that the reader learns from and is measured on. README.md has the format."""

from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).parent
KINDS = ("own", "other", "past", "unreal", "idiom", "talk")


@dataclass(frozen=True)
class Row:
    kind: str
    text: str
    question: str = ""
    levels: dict[str, int] = field(default_factory=dict)
    risk: bool = False
    parts: tuple["Row", ...] = ()  # where several were run together

    @property
    def level(self) -> float:
        """Run together, rows are as severe as they are on average apart, so that a full stop changes no score."""
        levels = [part.level for part in self.parts if part.levels] or [max(self.levels.values(), default=-1)]
        return (sum(max(level, 0) ** 2 for level in levels) / len(levels)) ** 0.5 or sum(levels) / len(levels)


def fields(path: Path) -> list[list[str]]:
    return [line.split("|") for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def read_rows(path: Path) -> list[Row]:
    return [
        Row(kind, text, question, {k: int(v) for k, v in (label.split(":") for label in labels.split())}, risk == "1")
        for kind, labels, risk, question, text in fields(path)
    ]
