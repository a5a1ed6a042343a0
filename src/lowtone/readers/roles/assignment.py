"""Who is the participant. When that is not clear the interview is refused: the wrong person is never scored."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import combinations, cycle
from typing import NamedTuple

from lowtone.readers.options import DEFAULT_OPTIONS, ReadOptions, speaker_key
from lowtone.readers.roles.floors import change_places
from lowtone.readers.roles.names import (
    DOUBTFUL_NAMES,
    REVERSIBLE_INITIALS,
    is_code,
    is_companion,
    is_unknown,
    role_of_name,
    roles_of_initials,
)
from lowtone.readers.roles.questions import (
    alternates,
    asking_turns,
    count_questions,
    find_participant,
    questions_another,
)
from lowtone.readers.text import quoted, shown
from lowtone.study import Interview, Problem, Role, Turn

# A message's first line goes into shared reports, so names and words stand on the lines after it.
INFERRED = "Roles were inferred from who asks the questions. If they are wrong, pass --participant NAME."
NOT_CLEAR = "It is not clear who the participant is."
_CHANGE_PLACES = "Two speakers answer questions about themselves, so they or their labels may change places."
_REMEDY = "Pass --participant NAME, or fill the manifest's participant column."
UNNAMED = "unnamed"  # what `--participant` calls the speaker of a transcript that has no names
_MOST_UNNAMED = 0.3  # share of the rows
_ASKER_FIRST: tuple[Role, Role] = ("interviewer", "participant")
_SHORT_REMARK = 300  # characters


class Roles(NamedTuple):
    turns: tuple[Turn, ...]
    inferred: str | None = None  # what was concluded from who asks the questions, for the user to check
    refusal: str | None = None
    unscored: tuple[str, ...] = ()  # notices of speech that may be the participant's and has no role


def with_roles(interview: Interview, options: ReadOptions = DEFAULT_OPTIONS) -> tuple[Interview, list[Problem]]:
    turns, inferred, refusal, unscored = assign_roles(
        interview.turns, options, participant=interview.participant, corrected=interview.uncorrected is not None
    )
    place = f"{interview.source}: " if interview.source else ""
    problems = [Problem(interview.id, "warning", place + inferred, "roles-inferred")] if inferred else []
    problems += [Problem(interview.id, "warning", place + notice, "roles") for notice in unscored]
    problems += [Problem(interview.id, "error", place + refusal, "roles")] if refusal else []
    return replace(interview, turns=turns), problems


def with_inferred_participant(
    interview: Interview, name: str, options: ReadOptions, how: str, why: str = ""
) -> tuple[Interview, list[Problem]] | None:
    """For what the rest of the study shows. None where that speaker asks so much that two people may share the name."""
    if questions_another([turn for turn in interview.turns if turn.speaker == name], presumed_alone=True):
        return None
    decided, problems = with_roles(replace(interview, participant=name), options)
    note = f"{interview.source}: {how}\n    {name} is taken as the participant{why}."
    problems.insert(0, Problem(interview.id, "warning", note, "roles-inferred"))
    return replace(decided, participant=interview.participant), problems


def assign_roles(
    turns: Sequence[Turn], options: ReadOptions = DEFAULT_OPTIONS, *, participant: str = "", corrected: bool = False
) -> Roles:
    """From the user's word, the transcript's own roles, usual names, or who asks the questions, in that order.

    The roles of a `corrected` transcript are the user's word.
    """
    speakers = list(dict.fromkeys(turn.speaker for turn in turns if turn.speaker))
    if not speakers and UNNAMED in map(speaker_key, (participant, *options.participants)):
        return _apply(turns, {"": "participant"}, keep=True)
    told = _told(speakers, (), options.interviewers) | (
        _told(speakers, [participant], ()) or _told(speakers, options.participants, ())
    )
    if len(named := [name for name in speakers if name in told or not is_unknown(name)]) > 1:
        speakers = named
    if "participant" in told.values():
        by_name = {name: role for name in speakers if (role := role_of_name(name)) == "interviewer"}
        return _with_others(turns, speakers, by_name | told, told, keep=False)
    # Roles in the file hold row by row, since users correct single rows, unless an option contradicts them.
    stated = {turn.speaker: turn.role for turn in sorted(turns, key=lambda t: t.role == "participant") if turn.role}
    keep = not any(stated.get(speaker) == "participant" for speaker in told)
    known = _by_name(speakers) | (stated if keep else {}) | told
    if len(speakers) < 2 and not (stated or told or "interviewer" in known.values()):
        return _one_name(turns, speakers, is_participant=bool(known) or any(map(is_code, speakers)))
    if participant and "participant" not in known.values() and len(speakers) > 1:
        return _refuse(turns, speakers, "No speaker has the name that the participant column gives.")
    return _complete(turns, speakers, known, stated if corrected else told, sure=bool(told or stated), keep=keep)


def _one_name(turns: Sequence[Turn], speakers: list[str], *, is_participant: bool) -> Roles:
    """A lone speaker is the participant, unless a second person's words stand under the same name, or under none."""
    name = speakers[0] if speakers else ""
    spoken = [turn for turn in turns if turn.text and turn.speaker == name]
    if not questions_another(spoken, presumed_alone=is_participant and not alternates(spoken)):
        return _apply(turns, {name: "participant"}, keep=True)
    if alternates(spoken):
        sides = cycle(_ASKER_FIRST)
        split = [replace(turn, role=next(sides)) if turn.text and turn.speaker == name else turn for turn in turns]
        inferred = f"{INFERRED}\n    The speakers are not told apart, but questions and answers take turns."
        return _apply(split, {}, keep=True)._replace(inferred=inferred)
    one_person = "NAME" if name else UNNAMED
    questions = [turn.text for turn, asks in zip(spoken, asking_turns(spoken), strict=True) if asks]
    refusal = (
        "The speakers are not told apart, and the words hold an interviewer's questions. Name the speaker of every "
        f"turn, or give the recording alone. If the participant says it all, pass --participant {one_person}, "
        "or put that in the manifest's participant column."
    )
    return Roles(tuple(turns), refusal=refusal + shown((f"{name or 'No name'}: {text}" for text in questions), 3))


def _complete(
    turns: Sequence[Turn], speakers: list[str], known: dict[str, Role], told: dict[str, Role], *, sure: bool, keep: bool
) -> Roles:
    open_ = [speaker for speaker in speakers if speaker not in known]
    chosen = inferred = None
    if "participant" not in known.values():
        if not open_:
            reason = "No participant speech is left: every speaker is an interviewer."
            remedy = "Put a name before each answer or, if one of these is the participant, pass --participant NAME."
            return _refuse(turns, speakers, reason, remedy)
        chosen = open_[0] if len(open_) == 1 else find_participant(turns, open_)
        if chosen is None:
            return _refuse(turns, speakers, NOT_CLEAR)
        if len(open_) > 1 and change_places(turns, chosen):
            return _refuse(turns, speakers, _CHANGE_PLACES, f"Correct any wrong labels. {_REMEDY}")
    if (
        chosen
        and not sure
        and questions_another([turn for turn in turns if turn.speaker == chosen], presumed_alone=True)
    ):
        return _refuse(
            turns, speakers, "The speaker who answers asks many questions too, so two people may share that name."
        )
    if chosen and len(open_) > 1:
        asked = count_questions(turns)
        counts = ", ".join(f"{speaker} {asked[speaker]}" for speaker in open_)
        inferred = f"{INFERRED}\n    {chosen} is taken as the participant. Turns with questions: {counts}."
    roles: dict[str, Role] = known | ({chosen: "participant"} if chosen else {})
    plain = not open_ and all(role_of_name(name) and speaker_key(name) not in DOUBTFUL_NAMES for name in speakers)
    if not (sure or plain or inferred) and len(speakers) == 2:
        answering = find_participant(turns, speakers)
        if answering and roles.get(answering) != "participant":
            if set(map(speaker_key, speakers)) in REVERSIBLE_INITIALS:
                return _complete(turns, speakers, {}, told, sure=False, keep=keep)
            return _refuse(
                turns, speakers, "The speakers' names and their questions disagree on who the participant is."
            )
    decided = _with_others(turns, speakers, roles, told, keep=keep)
    return decided if decided.refusal else decided._replace(inferred=inferred)


def _with_others(
    turns: Sequence[Turn], speakers: list[str], roles: dict[str, Role], told: dict[str, Role], *, keep: bool
) -> Roles:
    """Those who have no role yet are interviewers, unless they answer too, or leave the asking to another."""
    others = [name for name in speakers if name not in roles]
    is_only_other = len(others) == 1 and "interviewer" not in roles.values()
    answering = _answering(turns, others, roles) if others and not is_only_other else []
    last = max((row for row, turn in enumerate(turns) if roles.get(turn.speaker) == "participant"), default=0)
    first = next((row for row, turn in enumerate(turns) if roles.get(turn.speaker) == "participant"), 0)
    meanwhile = {turn.speaker for turn in turns[first:last]}
    if "participant" not in told.values() and any(
        name not in meanwhile and not is_companion(name) for name in answering
    ):
        reason = (
            "Another speaker answers while the participant is absent, as when someone rejoins a call. If they are one "
            "person, give both names; if not, give the participant's."
        )
        return _refuse(turns, speakers, reason)
    asked = count_questions(turns) if others else Counter()
    is_led = "interviewer" in roles.values() or any(asked[name] for name in others)
    roleless = [name for name in others if name in answering or (not asked[name] and (is_led or is_unknown(name)))]
    decided = _apply(
        turns, roles | dict.fromkeys(set(others) - set(roleless), "interviewer"), keep=keep, known=roleless
    )
    notice = (
        "Another speaker answers questions too, and is not scored. If that is the participant under a second name, "
        "pass --participant once for each name."
        if roleless == answering
        else "A third person speaks, who has no role and is not scored. If that is an interviewer, or the participant "
        "under a second name, pass --interviewer or --participant once for each name."
    )
    return decided._replace(unscored=(notice + shown(roleless), *decided.unscored)) if roleless else decided


def _answering(turns: Sequence[Turn], others: Sequence[str], roles: Mapping[str, Role]) -> list[str]:
    """Those who came along, or who reply to an interviewer's questions more often than they ask."""
    spoken = [turn for turn in turns if turn.text]
    balance: Counter[str] = Counter()
    asker = None
    for turn, asks in zip(spoken, asking_turns(spoken), strict=True):
        balance[turn.speaker] += -1 if asks else asker not in (None, turn.speaker)
        if asks or asker != turn.speaker:
            asker = turn.speaker if asks and roles.get(turn.speaker) != "participant" else None
    return [name for name in others if balance[name] > 0 or is_companion(name) or role_of_name(name) == "participant"]


def _told(speakers: Sequence[str], participants: Sequence[str], interviewers: Sequence[str]) -> dict[str, Role]:
    wanted: dict[str, Role] = {speaker_key(name): "interviewer" for name in interviewers}
    wanted |= {speaker_key(name): "participant" for name in participants}
    return {speaker: wanted[speaker_key(speaker)] for speaker in speakers if speaker_key(speaker) in wanted}


def _by_name(speakers: list[str]) -> dict[str, Role]:
    roles = {speaker: role for speaker in speakers if (role := role_of_name(speaker))}
    # One person is the participant. Beside a `Patient`, an `Informant` is someone else; `Participant 1` and
    # `Participant 2` are two people, and one of them may be the interviewer.
    participants = [speaker for speaker, role in roles.items() if role == "participant"]
    plain = [
        name for name in participants if speaker_key(name) not in DOUBTFUL_NAMES and not is_companion(name)
    ] or participants
    one_person = plain if all(_alike(*pair) for pair in combinations(plain, 2)) else []
    roles = {name: role for name, role in roles.items() if role == "interviewer" or name in one_person}
    for speaker in speakers if len(speakers) > 2 else ():
        alike = {role for name, role in roles.items() if speaker.isalpha() and _alike(speaker, name)}
        if speaker not in roles and speaker not in participants and len(alike) == 1:
            roles[speaker] = alike.pop()
    return roles or roles_of_initials(speakers)


def _alike(one: str, other: str) -> bool:
    """`Participant` with `Particpant` in one row, or with `P` or `Pt` for short."""
    short, long = sorted((speaker_key(one).strip("*"), speaker_key(other).strip("*")), key=len)
    if not (short + long).isalpha():
        return short == long
    is_short_for = long.startswith(short) or short == long[0] + long[-1]
    return (is_short_for and bool(len(short) == 1 or role_of_name(short))) or SequenceMatcher(
        None, short[:50], long[:50]
    ).ratio() >= 0.85


def _apply(turns: Sequence[Turn], roles: Mapping[str, Role], *, keep: bool, known: Sequence[str] = ()) -> Roles:
    """`known` speakers have no role on purpose."""
    decided = tuple(
        turn
        if (role := (turn.role if keep else None) or roles.get(turn.speaker)) == turn.role
        else replace(turn, role=role)
        for turn in turns
    )
    unnamed = {row: t.text for row, t in enumerate(decided, 1) if t.role is None and t.text and t.speaker not in known}
    if not unnamed:
        return Roles(decided)
    message = f"{len(unnamed)} of {len(turns)} turns name no speaker, from turn {min(unnamed)} on"
    listed = shown(f"Turn {row}: {text}" for row, text in unnamed.items())
    lost, scored = sum(map(len, unnamed.values())), sum(len(t.text) for t in decided if t.role == "participant")
    if len(unnamed) > max(1, _MOST_UNNAMED * len(turns)) or lost > max(_SHORT_REMARK, scored / 2):
        return Roles(
            decided, refusal=f"{message}. Fill in the speaker of every row, or delete what nobody said.{listed}"
        )
    return Roles(decided, unscored=(f"{message}; they do not count as the participant's.{listed}",))


def _refuse(turns: Sequence[Turn], speakers: Sequence[str], reason: str, remedy: str = _REMEDY) -> Roles:
    lines = [f"{reason} {remedy}"]
    for speaker in speakers[:8]:
        said = sample_lines([turn.text for turn in turns if turn.speaker == speaker])
        lines.append(f"    {speaker}: {' / '.join(quoted(text, 70) for text in said) or '(no words)'}")
    return Roles(tuple(replace(turn, role=None) for turn in turns), refusal="\n".join(lines))


def sample_lines(said: Sequence[str]) -> list[str]:
    """Two by which to tell who a speaker is. The first, since an interviewer's longest are seldom questions."""
    return ([text for text in said if len(text) > 20] or list(filter(None, said)))[:2]
