from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowtone.errors import UsageError
from lowtone.readers import ReadOptions, load_inputs, load_study
from lowtone.readers.roles.assignment import assign_roles
from lowtone.study import Turn


def talk(asker, answerer, question="How did you sleep?", answer="I slept badly.", times=3):
    return [Turn(asker, question), Turn(answerer, answer)] * times


def participants(turns, *arguments, **options):
    return {turn.speaker for turn in assign_roles(turns, *arguments, **options).turns if turn.role == "participant"}


@pytest.mark.parametrize(
    ("interviewer", "participant"),
    [
        *(("Ellie", "Participant"), ("INV", "PAR0"), ("Therapist 2", "Ben"), ("Anna", "Ben (patient)")),
        *(
            ("I", "P07"),
            ("Q", "A"),
            ("I", "R"),
            ("R", "P"),
            ("Ärztin", "Patientin"),
            ("医生", "患者"),
            ("แพทย์", "ผู้ป่วย"),
        ),
    ],
)
def test_usual_names_need_no_questions(interviewer, participant):
    assert participants(talk(interviewer, participant, "Go on.", "Fine.")) == {participant}


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How did you sleep?", "Badly, you know? It was loud, right?"),
        ("Tell me about your week.", "It was long."),
        ("how have you been and do you sleep", "not so well"),
        ("Wie haben Sie geschlafen?", "Ich habe schlecht geschlafen."),
        ("¿Cómo ha dormido?", "Mal."),
        ("Miten nukuit?", "Huonosti."),
        ("Πώς κοιμήθηκες;", "Άσχημα."),
        ("كيف نمت؟", "بشكل سيء."),
        ("你最近睡得好吗", "不太好"),
        ("ช่วงนี้นอนหลับดีไหมคะ", "ไม่ค่อยดีครับ"),
    ],
)
def test_who_asks_is_the_interviewer(question, answer):
    roles = assign_roles(talk("Speaker 2", "Speaker 1", question, answer))
    assert [turn.role for turn in roles.turns[:2]] == ["interviewer", "participant"]
    assert "Speaker 1 is taken as the participant" in roles.inferred


def test_neither_talk_time_nor_speaking_first_counts():
    turns = [
        Turn("Ben", "Hello."),
        *talk("Anna", "Ben", "Many people find this hard to talk about. " * 9 + "And you?", "No."),
    ]
    assert participants(turns) == {"Ben"}
    assert assign_roles(talk("Anna", "Ben", "Go on.", "I slept badly and I felt low. " * 9)).refusal


@pytest.mark.parametrize(
    "turns",
    [
        talk("Anna", "Ben", "How are you?", "And how are you?"),
        talk("Anna", "Ben", "Will I get better? Is my case bad? I worry.", "You will. Your case is usual."),
        [*talk("Anna", "Ben"), Turn("Mother", "He never sleeps.")],
        [*talk("Interviewer", "Ben"), Turn("Patient's mother", "He never sleeps.")],
        talk("Participant 1", "Participant 2", "Go on.", "Fine."),
        talk("Pat", "Ben"),
        talk("Anna", "Nurse"),
        talk("P", "I"),
        talk("Interviewer", "Therapist"),
        [Turn("Interviewer", "Anyone there?")],
    ],
)
def test_when_unsure_nobody_is_scored_and_lines_are_shown(turns):
    roles = assign_roles(turns)
    assert {turn.role for turn in roles.turns} == {None}
    reason, *lines = roles.refusal.splitlines()
    assert "--participant" in reason
    assert turns[0].text[:20] not in reason  # shared reports show a message's first line
    assert turns[0].text[:20] in lines[0]


def test_the_users_word_wins():
    turns = talk("Interviewer", "Participant")
    assert participants(turns, ReadOptions(participants=("interviewer ",))) == {"Interviewer"}
    assert participants(talk("Anna", "Ben"), ReadOptions(interviewers=("Ben", "Cy"))) == {"Anna"}
    assert participants(talk("Anna", "Ben"), ReadOptions(participants=("Ben",)), participant="anna") == {"Anna"}
    assert "No speaker has the name" in assign_roles(talk("Anna", "Ben"), participant="Cy").refusal
    with pytest.raises(UsageError, match="both"):
        ReadOptions(("Anna",), ("anna",))


def test_roles_in_the_file_hold_row_by_row_unless_an_option_contradicts_them():
    turns = [
        Turn("A", "Well?", role="interviewer"),
        Turn("B", "Bad.", role="participant"),
        Turn("B", "Why?", role="interviewer"),
    ]
    assert assign_roles(turns).turns == tuple(turns)
    assert participants(turns, ReadOptions(interviewers=("B",))) == {"A"}


def test_a_lone_speaker_is_the_participant():
    assert participants([Turn("Ben", "Why me?")]) == {"Ben"}


def test_two_interviewers_and_a_slip_of_the_pen():
    assert participants([*talk("Anna", "Ben"), *talk("Cy", "Ben")]) == {"Ben"}
    assert participants([*talk("Interviewer", "Participant"), Turn("Particpant", "Low.")]) == {
        "Participant",
        "Particpant",
    }


def test_a_third_speaker_is_not_scored_and_is_noted():
    turns = [*talk("Interviewer", "Participant"), Turn("Mother", "He never sleeps.")]
    assert participants(turns) == {"Participant"}
    assert assign_roles(turns).unscored[0].endswith("'Mother'")


def test_turns_with_no_speaker_are_not_the_participants():
    roles = assign_roles([*talk("Interviewer", "Participant"), Turn("", "Good.")])
    assert (roles.turns[-1].role, roles.refusal) == (None, None)
    assert (
        "Fill in the speaker" in assign_roles([*talk("Interviewer", "Participant"), *[Turn("", "More.")] * 5]).refusal
    )


@given(
    st.lists(st.tuples(st.sampled_from("XY"), st.sampled_from(["Do you?", "I do.", "Hm.", "Why?"])), min_size=1),
    st.randoms(),
)
def test_the_order_of_turns_never_changes_the_decision(rows, random):
    turns = [Turn(speaker, text) for speaker, text in rows]
    assert participants(turns) == participants(random.sample(turns, len(turns)))


@pytest.mark.parametrize("name", ["annomi", "primock57"])
def test_real_conversations_with_names_hidden(pack, name):
    interviews = load_study(pack(name)).interviews
    outcomes = Counter()
    for interview in interviews:
        labels = {
            speaker: f"Speaker {n}" for n, speaker in enumerate(dict.fromkeys(t.speaker for t in interview.turns))
        }
        roles = assign_roles([replace(turn, speaker=labels[turn.speaker], role=None) for turn in interview.turns])
        right = [turn.role for turn in roles.turns] == [turn.role for turn in interview.turns]
        outcomes["undecided" if roles.refusal else "right" if right else "wrong"] += 1
    print(name, dict(outcomes))
    assert outcomes["undecided"] <= 0.1 * len(interviews)
    assert outcomes["wrong"] <= 0.01 * len(interviews)


def test_in_a_chat_the_one_who_asks_is_not_taken_for_the_interviewer():
    asks = [Turn("Ann", "Do you have a garden?"), Turn("Ben", "I do."), Turn("Ann", "What do you grow?")]
    tells = [Turn("Ben", "I have roses."), Turn("Ann", "I have been too low to tend my own.")] * 5
    assert "not clear who the participant is" in assign_roles([*asks, *tells]).refusal
    listens = [Turn("Ben", "I have roses."), Turn("Ann", "That sounds nice.")] * 5
    assert participants([*asks, *listens]) == {"Ben"}


@pytest.mark.parametrize("name", ["", "Dr Ito", "Participant"])
def test_questions_and_answers_under_one_name_are_split_where_they_take_turns(name):
    roles = assign_roles(talk(name, name, times=4))
    assert [turn.role for turn in roles.turns] == ["interviewer", "participant"] * 4
    assert roles.inferred


@pytest.mark.parametrize(
    "texts",
    [
        ["How did you sleep?", "Do you feel low?", "Have you lost weight?"],
        ["How did you sleep? Badly.", "Since May.", "Do you feel low?", "I do.", "Tell me more.", "It is my work."],
        ["How did", "you sleep? Badly. Do you", "feel low? I do."],
        ["so how have you been not well " + "it was a long week " * 4 + "do you sleep not much"],
        ["Wie schlafen Sie? Schlecht. Haben Sie Appetit? Kaum."],
    ],
)
@pytest.mark.parametrize("name", ["", "Dr Ito"])
def test_any_other_dialogue_under_one_name_is_refused(name, texts):
    roles = assign_roles([Turn(name, text) for text in texts])
    assert "not told apart" in roles.refusal
    assert {turn.role for turn in roles.turns} == {None}


def test_questions_to_oneself_are_no_dialogue_and_the_users_word_holds():
    assert participants([Turn("", "Why am I so tired? What did I do? I lie awake, you know? I do.")]) == {""}
    assert participants(talk("Ben", "Ben", "Do you see?", "Do you?"), ReadOptions(["Ben"])) == {"Ben"}


@pytest.mark.parametrize("other", ["Informant", "Participant (mother)", "Interpreter"])
def test_one_person_is_the_participant(other):
    roles = assign_roles([*talk("Interviewer", "Participant"), *talk("Interviewer", other)])
    assert {turn.speaker: turn.role for turn in roles.turns}[other] is None
    assert other in roles.unscored[0].partition("\n")[2]
    assert assign_roles([*talk("Interviewer", "Patient"), *talk("Interviewer", "Respondent")]).refusal


def test_someone_who_rejoins_under_another_name():
    turns = [*talk("Dr Ito", "Participant"), *talk("Dr Ito", "iPhone")]
    assert "rejoins" in assign_roles(turns).refusal
    (notice,) = assign_roles(turns, ReadOptions(["Participant"])).unscored
    assert "iPhone" in notice.partition("\n")[2] and "iPhone" not in notice.partition("\n")[0]
    assert participants(turns, ReadOptions(["Participant", "iPhone"])) == {"Participant", "iPhone"}
    assert not assign_roles(turns, ReadOptions(["Participant"], ["iPhone"])).unscored


def test_an_unknown_speaker_has_no_role_and_is_listed():
    roles = assign_roles([*talk("Speaker 1", "Speaker 2"), Turn("Unknown Speaker", "Not much.")])
    assert (roles.turns[-1].role, roles.refusal) == (None, None)
    assert "Turn 7: Not much." in roles.unscored[0]
    assert participants(talk("Researcher", "Unknown Speaker")) == {"Unknown Speaker"}


def test_a_stray_row_is_not_the_participant():
    assert assign_roles([*talk("Speaker 1", "Speaker 1", times=6), Turn("Speaker 2", "Mhm.")]).refusal


def test_the_studys_interviewer_is_never_a_lone_participant(write):
    for name in ("Ann", "Ben"):
        write(f"{name}.txt", f"Dr Ito: How are you?\n{name}: I am well.\n" * 3)
    study = load_inputs([write("laptop.txt", "Dr Ito: Thanks for coming.\nDr Ito: It rained.").parent])
    assert [interview.id for interview in study.usable] == ["Ann", "Ben"]


def test_beside_a_named_interviewer_a_third_person_has_no_role():
    turns = [*talk("Anna", "Ben"), Turn("Cy", "I feel hopeless."), *talk("Anna", "Ben")]
    roles = assign_roles(turns, ReadOptions(["Ben"], ["Anna"]))
    assert roles.turns[6].role is None and not roles.refusal and "third person" in roles.unscored[0]
    assert assign_roles(turns, ReadOptions(["Ben"], ["Anna", "Cy"])).turns[6].role == "interviewer"
