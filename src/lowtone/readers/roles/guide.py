"""Roles from the study's interview guide: the questions that its interviewers put, word for word, to many people."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from lowtone.readers.options import ReadOptions
from lowtone.readers.roles.assignment import INFERRED, NOT_CLEAR, with_inferred_participant
from lowtone.readers.roles.names import is_unknown
from lowtone.readers.roles.questions import questions_in
from lowtone.study import Interview, Problem, Study, Turn
from lowtone.study.study import column_key

_FEWEST_PEOPLE, _LEAST_SHARE = 5, 0.05  # who were asked a question
_FEWEST_QUESTIONS = 3  # one or two may be greetings, which anybody says
_LEAD = 10  # of the interviewers who ask a question, over the participants who do
_SHORTEST_QUESTION, _SHORTEST_ANSWER = 15, 60  # bytes, of which Chinese has about as many as English for a word


def roles_by_guide(study: Study, options: ReadOptions) -> Iterator[tuple[Interview, list[Problem]]]:
    """Those whose roles were not clear and now are, each with the problems that replace that refusal."""
    unclear = {problem.id for problem in study.problems if is_not_clear(problem)}
    if not unclear or options.participants or not (guide := _guide(study)):
        return
    for interview in study.interviews:
        if interview.id in unclear and (name := _answerer(interview.turns, guide)):
            why = ", who answers questions that recur in the study"
            if decided := with_inferred_participant(interview, name, options, INFERRED, why):
                yield decided


def is_not_clear(problem: Problem) -> bool:
    return problem.kind == "roles" and NOT_CLEAR in problem.message.partition("\n")[0]


def _guide(study: Study) -> set[str]:
    """Empty unless most of the interviews whose roles are known follow it."""
    people: dict[str, dict[str | None, set[str]]] = defaultdict(lambda: defaultdict(set))  # by question and role
    for interview in study.interviews:
        for turn in interview.turns:
            for question in _questions(turn):
                people[question][turn.role].add(interview.subject)
    fewest = max(_FEWEST_PEOPLE, _LEAST_SHARE * len({one.subject for one in study.interviews if one.turns}))
    guide = {
        question
        for question, by_role in people.items()
        if len(set().union(*by_role.values())) >= fewest
        and len(by_role["interviewer"]) > _LEAD * len(by_role["participant"])
    }
    following = {subject for question in guide for subject in people[question]["interviewer"]}
    known = {one.subject for one in study.interviews if one.has_words}
    is_followed = len(following) >= max(_FEWEST_PEOPLE, len(known) / 2)
    return guide if is_followed and len(guide) >= _FEWEST_QUESTIONS else set()


def _answerer(turns: Sequence[Turn], guide: Collection[str]) -> str | None:
    """Of two speakers, the one who asks nothing from the guide, and answers it with more than a `Fine, thanks`."""
    spoken = (turn for turn in turns if turn.text and turn.speaker and not is_unknown(turn.speaker))
    floors = [(name, list(own)) for name, own in groupby(spoken, lambda turn: turn.speaker)]
    asking = [at for at, (_, own) in enumerate(floors) if any(q in guide for turn in own for q in _questions(turn))]
    if len(dict(floors)) != 2 or len({floors[at][0] for at in asking}) != 1:
        return None
    answers = (floors[at + 1] for at in asking if at + 1 < len(floors))
    return next((name for name, own in answers if sum(len(t.text.encode()) for t in own) >= _SHORTEST_ANSWER), None)


def _questions(turn: Turn) -> list[str]:
    return [key for key in map(column_key, questions_in(turn.text)) if len(key.encode()) >= _SHORTEST_QUESTION]
