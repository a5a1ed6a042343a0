"""Roles, looked at across a whole study."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lowtone.readers.options import ReadOptions, speaker_key
from lowtone.readers.roles.assignment import INFERRED
from lowtone.readers.roles.guide import BY_GUIDE, is_not_clear, roles_by_guide
from lowtone.readers.roles.names import is_personal_name
from lowtone.study import Interview, Problem, Role, Study

_MOST_SINGLE_NOTES = 3


def review_roles(study: Study, options: ReadOptions) -> Study:
    """With the roles that its interview guide settles, and the problems that only the whole study shows."""
    settled = {interview.id: (interview, found) for interview, found in roles_by_guide(study, options)}
    problems = [problem for problem in study.problems if not (problem.id in settled and is_not_clear(problem))]
    problems += [problem for _, found in settled.values() for problem in found]
    interviews = tuple(settled[one.id][0] if one.id in settled else one for one in study.interviews)
    study = replace(study, interviews=interviews, problems=tuple(problems))
    return replace(study, problems=reviewed_problems(study, options))


def reviewed_problems(study: Study, options: ReadOptions) -> tuple[Problem, ...]:
    notes = {problem.id: problem for problem in study.problems if problem.kind == "roles-inferred" and problem.id}
    inferred = [interview for interview in study.interviews if interview.id in notes]
    problems = list(study.problems)
    if len(notes) > _MOST_SINGLE_NOTES:
        # One line for all, or they would bury the real problems.
        askers = Counter(name for interview in inferred for name in _speakers(interview, "interviewer"))
        names = ", ".join(f"{name} ({count})" for name, count in askers.most_common(10))
        problems = [problem for problem in problems if problem.kind != "roles-inferred" or not problem.id]
        how = INFERRED
        if not all(INFERRED in note.message for note in notes.values()):
            how = INFERRED.replace(". ", ", or from the voice that recurs. ", 1)
        message = f"In {len(notes)} interviews: {how} `lowtone check --all` lists them.\n    Interviewers: {names}."
        if guided := [id_ for id_, note in notes.items() if BY_GUIDE in note.message]:
            message += f"\n    Decided by the questions that recur in the study, so check these: {', '.join(guided)}."
        problems.append(Problem(None, "warning", message, "roles-inferred"))
    # A laptop that two people share puts its owner's name on every word.
    told = set(map(speaker_key, options.participants))
    lone = [
        interview
        for interview in study.interviews
        if interview.id not in notes
        and not interview.participant
        and len(only := _speakers(interview)) == 1
        and is_personal_name(only[0])
        and speaker_key(only[0]) not in told
    ]
    problems += _interviewers_elsewhere(study.interviews, [*inferred, *lone])
    problems += _unknown_participants(study.interviews, options)
    return tuple(problems)


def _interviewers_elsewhere(interviews: Sequence[Interview], inferred: Sequence[Interview]) -> Iterator[Problem]:
    """A participant who asks a lot can pass for the interviewer, but the study's other interviews know better."""
    asks = Counter(speaker_key(name) for i in interviews if inferred for name in _speakers(i, "interviewer"))
    answers = Counter(speaker_key(name) for i in interviews if inferred for name in _speakers(i, "participant"))
    for interview in inferred:
        for name in _speakers(interview, "participant"):
            if is_personal_name(name) and asks[speaker_key(name)] > answers[speaker_key(name)]:
                message = (
                    f"{interview.source}: the speaker who answers here is the interviewer in other interviews. "
                    f"Name each speaker, pass --interviewer NAME, or fill the manifest's participant column."
                    f"\n    That speaker: {name}"
                )
                yield Problem(interview.id, "error", message, "roles")


def _unknown_participants(interviews: Sequence[Interview], options: ReadOptions) -> Iterator[Problem]:
    """A `--participant` that names nobody at all is a slip, and inference must not quietly stand in for it."""
    wanted = set(map(speaker_key, options.participants))
    speakers = {interview.id: _speakers(interview) for interview in interviews if wanted}
    # A recording that is still to be transcribed may yet have that speaker.
    if all(speakers.values()) and not any(speaker_key(name) in wanted for names in speakers.values() for name in names):
        for interview, names in speakers.items():
            message = f"No speaker has the name that --participant gives. Name one of:\n    {', '.join(names)}"
            yield Problem(interview, "error", message, "roles")


def _speakers(interview: Interview, role: Role | None = None) -> list[str]:
    return list(dict.fromkeys(turn.speaker for turn in interview.turns if turn.speaker and role in (None, turn.role)))
