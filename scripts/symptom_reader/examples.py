"""The new examples that are put together from the training rows for each epoch."""

import random
import re
from dataclasses import replace

from ratings import Ratings
from rows import HERE, KINDS, Row, fields, read_rows

from lowtone.features.symptoms.wording import plain_words

# The level that a short reply gives, after a question to which yes means ill, and one to which it means well.
_LEVELS = {"yes3": (3, -1), "yes2": (2, 0), "yes1": (1, 1), "no1": (0, 2), "no2": (0, 2)}
_SELF_CONTAINED = 5  # words
_LINKS = ("", "", "and", "and", "and then", "but", "so", "you know", "anyway")
_LOOSE_ENDS = ("and", "but", "so", "well", "yes", "yeah", "i mean", "you know", "like", "then", "also", "because")
_SLIGHT = frozenset(["a", "the", "and", "to", "of", "that", "just", "it", "in", "so"])
_PAST_TENSE = {"do": "did", "does": "did", "are": "were", "is": "was", "can": "could"}
_OF_THE_PRESENT = re.compile(
    r"\b(?:now\w*|these|this|lately|recently|moment|today|still|any ?more|present|you're|you've)\b"
)
_TIMES = {
    "own": (
        "this week",
        "this past week",
        "in the last few days",
        "over the last two weeks",
        "this month",
        "yesterday",
    ),
    "past": ("", "", "", "then", "back then", "at the time", "afterwards", "in those days", "that year", "at that age"),
}
_OTHERS = {
    "she": ("she", "my sister", "my wife", "mum", "my friend anna", "our daughter", "the woman next door"),
    "he": ("he", "my brother", "my husband", "dad", "my mate tom", "our son", "a man at work"),
}
_VERBS = """feel get keep wake lie sit cry eat sleep want need hate think look put make take start stay find forget lose
see hear walk spend end seem dread drag stare read know wish blame snap struggle"""
_THIRD_PERSON = {"i'm": "I is", "i am": "I is", "i've": "I has", "i have": "I has", "i don't": "I doesn't"}
_THIRD_PERSON |= {"i haven't": "I hasn't", "i go": "I goes", "i worry": "I worries"}
_THIRD_PERSON |= {f"i {verb}": f"I {verb}" for verb in ("can", "can't", "cannot", "could", "couldn't", "was", "used")}
_THIRD_PERSON |= {f"i {verb}": f"I {verb}s".replace("crys", "cries").replace("shs", "shes") for verb in _VERBS.split()}
_FIRST_PERSON = re.compile(rf"\b(?:{'|'.join(_THIRD_PERSON)})(?![\w'])")


class Examples:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.ratings = Ratings(self.random)
        self.rows = [row for path in sorted((HERE / "train").glob("*.txt")) for row in read_rows(path)]
        self.questions, self.replies = fields(HERE / "questions.txt"), fields(HERE / "replies.txt")
        self.whole = [row for row in self.rows if not row.question and len(row.text.split()) >= _SELF_CONTAINED]
        self.talk = [row for row in self.rows if row.kind == "talk" and not row.question]
        self.own = [row for row in self.whole if row.levels]
        self.brief = [row for row in self.own if len(row.text.split()) < 10]
        self.murmurs = [row.text for row in self.talk if len(row.text.split()) <= 2]
        self.asked = [row.question for row in self.rows if row.question] + [row[3] for row in self.questions]

    def epoch(self) -> list[Row]:
        pick = self.random.choice
        rows = [self._varied(row) for row in self.rows]
        rows += [self._reply(question, pick(self.replies)) for question in self.questions * 3]
        rows += [
            self._reply(own, pick(self.replies)) for own in filter(None, map(self._in_past_tense, self.questions * 2))
        ]
        # A yes or no after a remark, or after nothing, says nothing, whatever the other speaker said of themselves.
        remarks = ("", *(pick(pool).text for pool in (self.talk, self.whole, self.whole) for _ in range(200)))
        rows += [Row("talk", pick([pick(self.replies)[1], pick(self.murmurs)]), pick(remarks)) for _ in range(500)]
        rows += [Row("talk", self.rambling(), pick(["", "", self.rambling()])) for _ in range(600)]
        rows += [self._varied(row) for row in self.rows if row.kind == "idiom"]
        rows += [self.joined(*self.random.sample(self.brief, 2)) for _ in range(400)]
        rows += [self.buried(pick(pick([self.brief, self.whole]))) for _ in range(500)]
        rows += filter(None, (self._of_another(pick(self.own)) for _ in range(600)))
        rows += [self.ratings.reply() for _ in range(900)]
        rows += [self._varied(self.ratings.statement()) for _ in range(400)]
        return [self._plain(row) for row in rows]

    def rambling(self) -> str:
        """Scraps of small talk run together, as real conversation is."""
        scraps = [self.random.choice(self.talk).text.split() for _ in range(self.random.randint(1, 4))]
        starts = [self.random.randrange(len(scrap) // 2 + 1) for scrap in scraps]
        kept = (scrap[start : start + self.random.randint(3, 12)] for scrap, start in zip(scraps, starts, strict=True))
        return " ".join(word for scrap in kept for word in scrap)

    def joined(self, *rows: Row) -> Row:
        """Run together, as in an unpunctuated transcript."""
        topics = dict.fromkeys(topic for row in rows for topic in row.levels)
        levels = {topic: max(row.levels.get(topic, -1) for row in rows) for topic in topics}
        text = " ".join([rows[0].text, *(f"{self.random.choice(_LINKS)} {row.text}" for row in rows[1:])])
        kind = min((row.kind for row in rows), key=KINDS.index)
        return Row(kind, text, "", levels, any(row.risk for row in rows), rows)

    def buried(self, row: Row) -> Row:
        """Anywhere in a run of small talk."""
        talk = [replace(each, text=" ".join(each.text.split()[:11])) for each in self.random.sample(self.talk, 2)]
        return self.joined(*self.random.sample([row, *talk], 3))

    def garbled(self, words: str) -> str:
        """With a fault that typists and recognisers make, and that leaves the meaning clear."""
        chance, said = self.random, words.split()
        if len(said) < _SELF_CONTAINED:
            return words
        word = said[place := chance.randrange(len(said))]
        if len(word) > 5:
            at, letter = chance.randrange(2, len(word) - 1), chance.choice("aeioulrst")
            middle = chance.choice(
                [word[at + 1], word[at + 1] + word[at], letter + word[at + 1], letter + word[at : at + 2]]
            )
            said[place] = word[:at] + middle + word[at + 2 :]
        elif word in _SLIGHT:
            said[place] = chance.choice(["", *sorted(_SLIGHT)])
        else:
            said.insert(chance.choice([0, 0, len(said)]), chance.choice(_LOOSE_ENDS))
        return " ".join(filter(None, said))

    def _varied(self, row: Row) -> Row:
        """Run together with a neighbour, and after words that it does not answer."""
        if row.question or len(row.text.split()) < _SELF_CONTAINED:
            return row
        pick, chance = self.random.choice, self.random.random
        if chance() < 0.17:
            row = self.joined(*self.random.sample([row, pick(self.whole if chance() < 0.4 else self.talk)], 2))
        if chance() < 0.25:
            row = replace(row, question=pick(self.asked) if chance() < 0.6 else pick(self.whole).text)
        return row

    def _of_another(self, row: Row) -> Row | None:
        """The same words about somebody else, where the grammar is simple enough to turn."""
        text = _FIRST_PERSON.sub(lambda found: _THIRD_PERSON[found[0]], plain_words(row.text, english=True))
        if "I" not in text or re.search(r"\b(?:i|im|ive|we|he|she|him|her|his|mine)\b", text):
            return None
        who = self.random.choice(list(_OTHERS))
        his, him = ("his", "him") if who == "he" else ("her", "her")
        forms = {"my": his, "me": him, "myself": f"{him}self"}
        text = " ".join(forms.get(word, word) for word in text.split())
        text = text.replace("I", self.random.choice(_OTHERS[who]), 1).replace("I", who)
        return Row("other", text.replace(" is ", self.random.choice([" is ", "'s "]), 1), risk=row.risk)

    def _in_past_tense(self, asked: list[str]) -> list[str] | None:
        """It is then about the past, unless it names a recent time."""
        kind, topic, direction, question = asked
        verb, _, rest = plain_words(question, english=True).partition(" ")
        if kind != "own" or verb not in _PAST_TENSE or _OF_THE_PRESENT.search(rest):
            return None
        kind = self.random.choice(["past", "past", "own"])
        return [kind, topic, direction, f"{_PAST_TENSE[verb]} {rest} {self.random.choice(_TIMES[kind])}"]

    def _reply(self, asked: list[str], reply: list[str]) -> Row:
        (kind, topic, direction, question), (answer, text) = asked, reply
        if kind == "talk" or answer == "none":
            return Row("talk", text, question)
        level = _LEVELS[answer][direction == "well"]
        return Row(kind, text, question, {topic: level} if kind == "own" else {}, topic == "death" and level > 0)

    def _plain(self, row: Row) -> Row:
        apostrophe = self.random.choices(["'", "", " "], [85, 12, 3])[0]
        question, text = (plain_words(part, english=True).replace("'", apostrophe) for part in (row.question, row.text))
        return replace(row, question=question, text=self.garbled(text) if self.random.random() < 0.35 else text)
