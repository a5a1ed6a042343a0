"""Ratings on a scale, such as "two out of ten", put together from the parts in ratings.txt.

Which end is the bad one follows from what is rated, or else from how the question names the ends. Where neither tells,
a rating says nothing. Ends that run against what is rated are left to the reader's rules.
"""

import random
from collections import defaultdict

from rows import HERE, Row, fields

from lowtone.features.symptoms.ratings import RATED_LEVELS, TENS, UNITS

_TENS = (*TENS[:-1], "a hundred")


class Ratings:
    def __init__(self, chance: random.Random) -> None:
        self._random, self._parts = chance, defaultdict(list)
        for role, *part in fields(HERE / "ratings.txt"):
            self._parts[role].append(part)

    def statement(self) -> Row:
        tenth, numbers = self._numbers()
        topic, direction, noun = self._random.choice(self._parts["noun"])
        kind, words = self._about(self._text("says"), "my")
        return _row(kind, topic, direction, tenth, words.format(noun=noun, **numbers))

    def reply(self) -> Row:
        chance, (tenth, numbers) = self._random, self._numbers()
        by_noun = chance.random() < 0.55
        topic, direction, words = chance.choice(self._parts["noun" if by_noun else "question"])
        kind, asked = self._about(self._text("asks").replace("{noun}", words), "your") if by_noun else ("own", words)
        scale, ends = self._text("scale"), ""
        if chance.random() < (0.3 if direction else 0.6):
            direction, ends = self._ends(topic, direction)
        order = chance.choice([(scale, ends, asked), (scale, ends, asked), (asked, scale, ends)])
        question, said = " ".join(order), self._text("reply")
        if chance.random() < 0.08 and not ends:
            question, said = asked, f"{said.removesuffix(' out of {top}')} out of {{top}}"
        return _row(kind, topic, direction, tenth, said.format(**numbers), question.format(**numbers))

    def _text(self, role: str) -> str:
        return self._random.choice(self._parts[role])[2]

    def _numbers(self) -> tuple[int, dict[str, str]]:
        chance = self._random
        (top,), bottom = chance.choices((10, 5, 100), (80, 13, 7)), chance.randrange(2)
        step, digits = 10 if top == 100 else 1, chance.random() < 0.3
        number = chance.randrange(bottom * (step == 1), top + 1, step)
        values = {"bottom": bottom, "top": top, "number": number, "next": min(number + step, top)}
        names = {key: UNITS[value] if value <= 10 else _TENS[value // 10] for key, value in values.items()}
        tenth = (number - bottom) * 10 // (top - bottom) if top == 5 else number // step
        return tenth, {key: str(value) for key, value in values.items()} if digits else names

    def _about(self, words: str, whose: str) -> tuple[str, str]:
        """Mostly the speaker's present state, and now and then another's or the past."""
        (kind,) = self._random.choices(("own", "other", "past"), (88, 6, 6))
        if kind == "other":
            words = words.replace("{whose}", self._text("another"))
        if kind == "past":
            words = f"{words.replace(' is', ' was')} {self._text('then')}"
        elif self._random.random() < 0.3:
            words = f"{words} {self._text('now')}"
        return kind, words.replace("{whose}", whose)

    def _ends(self, topic: str, direction: str) -> tuple[str, str]:
        """What the top of the scale means once its ends are named, and the words that name one or both."""
        chance = self._random
        if chance.random() < 0.4:
            low, high, _ = chance.choice(self._parts["amounts"])
        else:
            bad, good, _ = chance.choice([part for part in self._parts["ends"] if part[2] in ("", topic)])
            direction = direction or chance.choice(list(RATED_LEVELS))
            low, high = (bad, good) if direction == "well" else (good, bad)
        opening, verb = chance.choice([("where", "is"), ("with", "being"), ("", "being"), ("if", "is"), ("", "means")])
        bottom, top = f"{{bottom}} {verb} {low}", f"{{top}} {verb} {high}"
        named = chance.choice(
            [f"{bottom} and {top}", f"{bottom} and {{top}} {high}", f"{top} and {bottom}", top, top, bottom]
        )
        return direction, f"{opening} {named}"


def _row(kind: str, topic: str, direction: str, tenth: int, text: str, question: str = "") -> Row:
    if not (topic and direction):
        return Row("talk", text, question)
    risk = topic == "death" and tenth > 0
    level = max(RATED_LEVELS[direction][tenth], 1) if risk else RATED_LEVELS[direction][tenth]
    return Row(kind, text, question, {topic: level} if kind == "own" else {}, risk)
