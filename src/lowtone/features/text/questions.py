"""The questions that nearly everyone in a study was asked. "Not at all" means one thing after each of them.

A question only says how its answer is read: what is added for it is zero for its average answer. Questions that only
some people were asked, which can give the label away, are all treated alike.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from sentencex import segment

from lowtone.features.extractor import Features
from lowtone.features.instance import Array, Instance
from lowtone.features.text.instances import answers
from lowtone.storage import digest
from lowtone.storage.state import State
from lowtone.study import Interview

_ASKED_OF = 0.8  # of the people
_FEWEST_PEOPLE, _MOST_QUESTIONS, _MOST_AXES = 20, 24, 64
_SHORTEST_SENTENCE = 10  # bytes of letters and digits: "Okay." and "I see." ask nothing

Question = tuple[str, ...]  # a hash of each of its sentences, since a model holds no text


def common_questions(interviews: Sequence[Interview]) -> list[Question]:
    """Empty, unless there are two to tell apart. Remarks around a question make no difference."""
    people = len({interview.subject for interview in interviews})
    if people < _FEWEST_PEOPLE:
        return []
    asked = [(interview.subject, question) for interview in interviews for question, _ in _questions(interview)]

    def common(heard: Iterable[tuple[str, Question]]) -> list[Question]:
        hearers = defaultdict(set)
        for person, question in heard:
            hearers[question].add(person)
        found = [question for question in hearers if question and len(hearers[question]) >= _ASKED_OF * people]
        return sorted(found, key=lambda question: (-len(hearers[question]), question))

    sentences = {each for (each,) in common((person, (each,)) for person, question in asked for each in question)}
    questions = common((person, _only(question, sentences)) for person, question in asked)[:_MOST_QUESTIONS]
    return questions if len(questions) > 1 else []


@dataclass(frozen=True)
class ScriptedQuestions:
    """Each view gains, for each question, its answers' distance from the average answer along the view's main axes."""

    questions: list[Question]
    usual_shares: Array  # (questions,): how an answer to any other question is divided among them
    axes: list[Array]  # for each view: (width, axes)
    centres: list[Array]  # for each view: (questions + 1, axes), the last for all answers
    on_topic: Array  # (questions,): whether most of what people answer bears on their own state

    @classmethod
    def learn(
        cls, questions: list[Question], read: Iterable[tuple[Interview, Features]], views: int
    ) -> "ScriptedQuestions":
        """From the first `views` views of the training interviews. It uses no label."""
        from scipy.linalg import eigh
        from scipy.linalg.blas import ssyrk

        weights, people = np.zeros(len(questions) + 1), set()
        relevant = np.zeros_like(weights)
        sums: list[Array] = []
        squares: list[Array] = []
        for interview, features in read:
            people.add(interview.subject)
            members = np.eye(len(weights))[_places(questions, interview, features.instances)]
            members[:, -1] = 1
            weights += features.shares @ members
            relevant += (features.shares * features.findings.counts) @ members if features.findings else 0
            if not sums:
                sums = [np.zeros((len(weights), view.shape[1])) for view in features.views[:views]]
                squares = [np.zeros((view.shape[1],) * 2, np.float32, order="F") for view in features.views[:views]]
            for total, square, view in zip(sums, squares, features.views, strict=False):
                total += (members.T * features.shares) @ view
                # In place, and only the lower triangle, which is all that `eigh` reads.
                ssyrk(1, view.T * np.sqrt(features.shares), beta=1, c=square, lower=True, overwrite_c=True)
        axes, centres = [], []
        for total, square in zip(sums, squares, strict=True):
            means, width = total / weights[:, None], len(square)
            # Few enough axes that none stands for one person.
            wanted = (max(0, width - min(_MOST_AXES, len(people) // 2)), width - 1)
            spread = square / weights[-1] - np.outer(means[-1], means[-1])
            axes.append(np.ascontiguousarray(eigh(spread, subset_by_index=wanted)[1], np.float32))
            centres.append((means @ axes[-1]).astype(np.float32))
        return cls(questions, weights[:-1] / weights[-1], axes, centres, (relevant > weights / 2)[:-1])

    def widen(self, interview: Interview, features: Features) -> Features:
        """The new columns go in front."""
        count, places = len(self.questions), _places(self.questions, interview, features.instances)
        shares = np.vstack([np.eye(count), self.usual_shares]).astype(np.float32)[places]
        views = list(features.views)
        for number, (axes, centres) in enumerate(zip(self.axes, self.centres, strict=True)):
            distances = views[number] @ axes - centres[places]
            added = (shares[:, :, None] * distances[:, None]).reshape(len(places), -1)
            views[number] = np.hstack([added, views[number]])
        found = len(set(places) - {count})
        doubt = f"it has {found} of the {count} questions asked in training, so the interval may be too narrow"
        return replace(features, views=views, doubt=doubt if 2 * found < count else None)

    def asked_on_topic(self, interview: Interview, instances: Sequence[Instance]) -> Array:
        """For each instance, whether it answers one of the questions about the speaker's state."""
        return np.append(self.on_topic, False)[_places(self.questions, interview, instances)]

    def store(self, state: State) -> None:
        state.facts["questions"], state.tensors["script.shares"] = self.questions, self.usual_shares
        state.facts["on_topic"] = self.on_topic.tolist()
        for number, (axes, centres) in enumerate(zip(self.axes, self.centres, strict=True)):
            state.tensors |= {f"script.axes.{number}": axes, f"script.centres.{number}": centres}

    @classmethod
    def restore(cls, state: State, views: int) -> "ScriptedQuestions | None":
        if "questions" not in state.facts:
            return None
        axes, centres = ([state.tensors[f"script.{name}.{n}"] for n in range(views)] for name in ("axes", "centres"))
        questions, on_topic = (
            list(map(tuple, state.facts["questions"])),
            np.array(state.facts.get("on_topic", []), bool),
        )
        return cls(questions, state.tensors["script.shares"], axes, centres, on_topic)


def _questions(interview: Interview) -> Iterator[tuple[Question, list[int]]]:
    """Each question with the rows of its answer. Letter case, spaces and punctuation are left out."""
    for asking, answering in answers(interview.turns):
        sentences = segment("en", " ".join(interview.turns[row].text for row in asking))
        plain = ["".join(filter(str.isalnum, sentence.casefold())) for sentence in sentences]
        yield tuple(digest(each) for each in plain if len(each.encode()) >= _SHORTEST_SENTENCE), answering


def _only(question: Question, sentences: Collection[str]) -> Question:
    return tuple(sentence for sentence in question if sentence in sentences)


def _places(questions: Sequence[Question], interview: Interview, instances: Sequence[Instance]) -> list[int]:
    """For each instance, the number of the question that it answers, or else the number after the last."""
    numbers = {question: number for number, question in enumerate(questions)}
    sentences = {sentence for question in questions for sentence in question}
    by_row = {
        row: numbers.get(_only(question, sentences), len(questions))
        for question, rows in _questions(interview)
        for row in rows
    }
    return [by_row[instance.turns[0]] for instance in instances]
