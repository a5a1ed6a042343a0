"""Roles from the study's interview guide: the questions that its interviewers put, word for word, to many people."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from lowtone.readers.options import ReadOptions
from lowtone.readers.roles.assignment import INFERRED, NOT_CLEAR, with_inferred_participant
from lowtone.readers.roles.floors import Floor, answers, floors_of, telling_of_themselves, tells_of_own_state
from lowtone.readers.roles.questions import asks, is_about_speaker, questions_in
from lowtone.study import Interview, Problem, Study, Turn
from lowtone.study.study import column_key

BY_GUIDE = ", who answers questions that recur in the study"
_FEWEST_PEOPLE, _LEAST_SHARE = 5, 0.05  # who were asked a question
_FEWEST_QUESTIONS = 3  # one or two may be greetings, which anybody says
_LEAD = 10  # of the interviewers who ask a question, over the participants who do
_MOST_SMALL_TALK = 2  # first-person answers by the one who puts the guide's questions
_SHORTEST_QUESTION, _SHORTEST_ANSWER = 15, 60  # bytes, of which Chinese has about as many as English for a word


def roles_by_guide(study: Study, options: ReadOptions) -> Iterator[tuple[Interview, list[Problem]]]:
    """Those whose roles were not clear and now are, each with the problems that replace that refusal."""
    unclear = {problem.id for problem in study.problems if is_not_clear(problem)}
    if not unclear or options.participants or not (guide := _guide(study)):
        return
    for interview in study.interviews:
        name = interview.id in unclear and _answerer(interview.turns, guide)
        if name and (decided := with_inferred_participant(interview, name, options, INFERRED, BY_GUIDE)):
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
    """Of two speakers, the one who answers most of the guide's questions, if the other puts them all and only asks.

    A participant may read them aloud, ask them back or play the interviewer, but then tells of themselves too.
    """
    floors = floors_of(turns)
    asking = [at for at, floor in enumerate(floors) if any(column_key(each) in guide for each in floor.sentences)]
    speakers, askers = {floor.speaker for floor in floors}, {floors[at].speaker for at in asking}
    if len(speakers) != 2 or len(askers) != 1:
        return None
    (asker,), (other,) = askers, speakers - askers
    if (
        asker in telling_of_themselves(floors)
        or any(tells_of_own_state(each) for floor in floors if floor.speaker == asker for each in floor.sentences)
        or sum(answer.speaker == asker for _, answer in answers(floors)) > _MOST_SMALL_TALK
    ):
        return None
    answered = sum(at + 1 < len(floors) and _is_answered(floors[at], floors[at + 1]) for at in asking)
    return other if 2 * answered > len(asking) else None


def _is_answered(asking: Floor, reply: Floor) -> bool:
    """The asker stops, and the reply is in the first person, is no probe, and is more than a `Fine, thanks`."""
    is_own = any(map(is_about_speaker, reply.opening)) and not any(map(asks, reply.opening))
    return asks(asking.sentences[-1]) and is_own and len(" ".join(reply.sentences).encode()) >= _SHORTEST_ANSWER


def _questions(turn: Turn) -> list[str]:
    return [key for key in map(column_key, questions_in(turn.text)) if len(key.encode()) >= _SHORTEST_QUESTION]
