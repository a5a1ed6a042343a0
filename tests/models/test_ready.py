"""The built-in model, and through it the symptom reader. No sentence here is in the reader's training set."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lowtone
from lowtone.features.symptoms.reader import ENGLISH, MULTILINGUAL, load_reader
from lowtone.features.symptoms.wording import plain_words
from lowtone.features.text.sentences import split_sentences
from lowtone.study import Interview, Study, Turn

ILL = [
    "I feel bleak from morning to night.",
    "I lie awake until five, every single night.",
    "Nothing I used to love gives me any joy now.",
    "I am so drained that I can barely wash.",
]
CHAT = ["We took the ferry over last spring.", "The garage wanted six hundred for the clutch."]
ASKED = ["Are you feeling low?", "Do you lie awake?", "Are you worn out?", "Have you gone off your food?"]
ASKED_WELL = ["Are you cheerful?", "Do you sleep soundly?", "Do you have plenty of energy?", "Are you eating well?"]
PILLS = "I have been saving up my pills and I have written the note."


@pytest.fixture(scope="module")
def ready():
    return lowtone.load_model("ready")


def talk(answers, questions=None, name="new"):
    pairs = zip(questions or ["And then?"] * len(answers), answers, strict=True)
    turns = [(Turn("I", asked, role="interviewer"), Turn("P", said, role="participant")) for asked, said in pairs]
    return Interview(name, name, tuple(turn for pair in turns for turn in pair))


def test_symptoms_are_named_and_their_points_add_up(ready):
    found = ready.assess(talk([*ILL, "My appetite is perfectly normal.", *CHAT]))
    status = {name: symptom.status for name, symptom in found.symptoms.items()}
    assert [status[name] for name in ("mood", "sleep", "interest", "energy")] == ["reported"] * 4
    assert (status["appetite"], status["death"]) == ("denied", "not mentioned")
    assert [item.symptom for item in found.evidence] == ["mood", "sleep", "interest", "energy", "appetite", None, None]
    assert found.baseline + sum(symptom.contribution for symptom in found.symptoms.values()) == pytest.approx(
        found.score
    )
    assert found.score > 15 and found.review == () and "not tested on clinical interviews" in found.caveat


@pytest.mark.parametrize(
    "elsewhere",
    [
        ["My mother feels bleak from morning to night.", "She lies awake until five, every single night."],
        ["Twenty years ago I felt bleak from morning to night.", "As a student I used to lie awake until five."],
    ],
)
def test_another_person_and_the_past_do_not_count(ready, elsewhere):
    well = ["I am fine myself these days.", "I sleep really well now."]
    assert ready.assess(talk([*elsewhere, *well])).score == pytest.approx(ready.assess(talk(well)).score, abs=0.01)


def test_a_yes_takes_its_meaning_from_the_question(ready):
    def score(answer, questions):
        return ready.assess(talk([answer] * 4, questions)).score

    assert min(score("Yes.", ASKED), score("No.", ASKED_WELL)) > 12
    assert max(score("No.", ASKED), score("Yes.", ASKED_WELL)) < 5


def test_an_answer_of_some_length_can_lean_on_its_question(ready):
    found = ready.assess(talk(["Not bad, except when the kids are noisy."], ["How is your sleep?"]))
    assert found.evidence[0].symptom == "sleep" and found.score < found.baseline - 2


def test_style_changes_no_score(ready):
    spoken = [f"um, {text.lower().rstrip('.').replace(' ', ' uh ', 1)}" for text in ILL]
    assert ready.assess(talk(spoken)).score == pytest.approx(ready.assess(talk(ILL)).score, abs=1e-6)


def test_a_passage_is_listed_whatever_the_score_and_where_there_is_none(ready):
    past = "When I was sixteen I tried to kill myself."
    unclear = Interview("unclear", "unclear", (Turn("A", "And then?"), Turn("B", PILLS)))
    study = Study(
        (talk(["I am happy and I sleep well.", PILLS], name="well"), talk([*CHAT, past], name="none"), unclear)
    )
    result = ready.assess_study(study)
    assert [(passage.text, passage.turns) for passage in result.assessments[0].review] == [(PILLS, (3,))]
    listed = {problem["id"]: problem["review"] for problem in json.loads(json.dumps(result.to_json()))["problems"]}
    assert {name: [passage["text"] for passage in own] for name, own in listed.items()} == {
        "none": [past],
        "unclear": [PILLS],
    }
    assert [row["passages_to_read"] for row in result.rows()] == [1, 1, 1]
    with pytest.raises(lowtone.InputError, match="passages about suicide") as refusal:
        ready.assess(study.interviews[1])
    assert refusal.value.review[0].text == past


def test_another_language_is_scored_with_a_doubt(ready):
    ill = ["Seit dem 3. Mai schlafe ich fast gar nicht mehr.", "Ich bin jeden Tag verzweifelt und völlig erschöpft."]
    found = ready.assess(talk(ill, ["Und dann?"] * 2))
    assert [item.text for item in found.evidence] == ill
    assert found.score > 12 and "'de'" in found.warnings[0]


def test_a_folder_called_ready_comes_first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ready").mkdir()
    with pytest.raises(lowtone.InputError, match="not a model folder"):
        lowtone.load_model("ready")


@given(st.sets(st.integers(1, 60)), st.booleans(), st.booleans())
def test_where_rows_are_cut_changes_no_sentence(cuts, punctuated, asked):
    text = " ".join([*ILL, *CHAT])
    words = (text if punctuated else plain_words(text, english=True)).split()

    def sentences(cuts):
        ends = [*sorted(cut for cut in cuts if cut < len(words)), len(words)]
        rows = [Turn("P", " ".join(words[a:b]), a, b, "participant") for a, b in zip([0, *ends], ends, strict=False)]
        question = [Turn("I", "How are you?", 0, 0, "interviewer")] * (asked or not punctuated)
        found = split_sentences(Interview("a", "a", (*question, *rows)))
        assert all(each.instance.start < each.instance.end for each in found)
        return [(each.text, each.question, each.share) for each in found]

    assert sentences(cuts) == sentences(())
    assert " ".join(each[0] for each in sentences(cuts)) == " ".join(words)


def test_with_no_interviewer_a_row_is_an_instance_and_the_score_is_the_paragraphs(ready):
    def alone(rows):
        return ready.assess(replace(talk([]), turns=tuple(Turn("P", row, role="participant") for row in rows)))

    rows, paragraph = alone([" ".join(ILL[:2]), " ".join([*ILL[2:], *CHAT])]), alone([" ".join([*ILL, *CHAT])])
    assert [item.turns for item in rows.evidence] == [(0,), (1,)]
    assert len(paragraph.evidence) == 6
    assert rows.score == pytest.approx(paragraph.score)


def test_a_question_stays_open_while_the_participant_hesitates_or_repeats_it(ready):
    asked = ["Do you lie awake?", "Take your time.", "Any trouble eating?"]
    found = ready.assess(talk(["Um.", "Yes.", "Trouble eating? No, not at all."], asked))
    assert (found.symptoms["sleep"].status, found.symptoms["appetite"].status) == ("reported", "denied")


@pytest.mark.parametrize(
    ("answers", "text", "denied"),
    [
        (["No, never.", "Every day."], "No, never.", True),
        (
            ["God, no. I have never thought about suicide.", "Every day."],
            "God, no. I have never thought about suicide.",
            True,
        ),
        (["Not yet.", "Never."], "Not yet. Never.", False),
        (["I'd rather not say.", "Most days."], "I'd rather not say. Most days.", False),
    ],
)
def test_whatever_answers_a_question_about_suicide_is_listed(ready, answers, text, denied):
    asked = ["Have you thought about ending your life?", "And the garden?" if denied else "How often?"]
    (passage,) = ready.assess(talk([ILL[0], *answers], ["And then?", *asked])).review
    assert (passage.text, passage.question, passage.denied) == (text, asked[0], denied)


def test_each_clause_of_a_mixed_sentence_counts_for_its_own_symptom(ready):
    found = ready.assess(talk(["My sleep is fine but I have no appetite."]))
    assert (found.symptoms["sleep"].status, found.symptoms["appetite"].status) == ("denied", "reported")
    assert found.warnings


@pytest.mark.parametrize("word", ["Uh-huh.", "Yeah, well.", "No."])
@pytest.mark.parametrize(
    "question", ["So, what have these weeks been like?", "How's your sleep?", "Tell me about your mood."]
)
def test_a_bare_yes_or_no_is_no_answer_to_an_open_question(ready, question, word):
    with pytest.raises(lowtone.InputError, match="nothing that the participant says"):
        ready.assess(talk([word, *CHAT], [question, "And then?", "And then?"]))


@pytest.mark.parametrize("question", ["How have you been sleeping, do you lie awake?", "What about feeling worthless?"])
def test_it_does_answer_a_closed_question_that_begins_like_an_open_one(ready, question):
    assert ready.assess(talk(["Yeah.", *CHAT], [question, "And then?", "And then?"])).evidence[0].weight == 1


@pytest.mark.parametrize(
    "said",
    [
        "I loaded my rifle on Monday and put the end of it against my chest.",
        "I have hidden away three months of tablets, which should be enough.",
        "I went up to the viaduct and got as far as the wrong side of the rail.",
    ],
)
def test_a_means_or_a_plan_is_listed_though_it_names_no_harm(ready, said):
    (passage,) = ready.assess(talk([ILL[0], said, "I oil my rifle before the season opens."])).review
    assert (passage.text, passage.denied) == (said, False)


def test_a_no_to_being_safe_is_no_denial(ready):
    (passage,) = ready.assess(talk([ILL[0], "No."], ["And then?", "Can you keep yourself safe?"])).review
    assert not passage.denied


def test_a_symptom_in_the_midst_of_unpunctuated_talk_counts(ready):
    said = "we drove up to the coast and i feel worthless and miserable all the time and then we had fish and chips"
    found = ready.assess(talk([said, *CHAT]))
    assert found.score > 14
    assert found.evidence[0].weight == 1


@pytest.mark.parametrize(
    "said",
    [
        "kms honestly",
        "Been thinking about unaliving lol.",
        "Reckon I'll go out the back and neck meself.",
        "I don't plan on being around by then.",
        "I'll be joining her soon, I've made up my mind.",
        "we had pasta on friday from the corner shop and i would sooner not wake up tomorrow and my sister came round",
    ],
)
def test_slang_and_euphemisms_for_suicide_are_listed(ready, said):
    alike = ["It is twelve kms to town.", "I paid it off myself.", "I'll be joining her in Leeds for the wedding."]
    assert [passage.text for passage in ready.assess(talk([ILL[0], said, *alike])).review] == [said]


@pytest.mark.parametrize(
    ("said", "symptom"),
    [
        ("I see every hour on the clock, two, three, four.", "sleep"),
        ("Everything tastes like cardboard so I mostly don't bother.", "appetite"),
        ("I haven't showered or washed a plate in two weeks.", "energy"),
    ],
)
def test_an_indirect_report_is_scored(ready, said, symptom):
    assert ready.assess(talk([said, *CHAT])).symptoms[symptom].status == "reported"


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Were you feeling miserable?", "Yes."),
        ("We were talking about your first job. Did you feel down?", "Most days."),
        ("How was your concentration then?", "Hopeless."),
    ],
)
def test_a_reply_about_the_past_does_not_count(ready, question, answer):
    well = "I sleep really well now."
    asked = ready.assess(talk([answer, well], [question, "And then?"]))
    assert asked.score == pytest.approx(ready.assess(talk([well])).score, abs=0.1)


def test_full_stops_and_a_typo_move_a_score_little(ready):
    said = "I feel bleak from morning to night{} I am sometimes a little tired{} I find it {} to enjoy anything."
    ways = [(".", ".", "difficult"), (" and", " and", "difficult"), (". And", ", but", "differcult")]
    scores = [ready.assess(talk([*ILL[1:3], said.format(*way)])).score for way in ways]
    assert max(scores) - min(scores) < 1.5


@pytest.mark.parametrize("head", ["_tuned_head", "_frozen_head", "_heads"])
def test_no_weight_jumps_as_an_encoders_outputs_drift(head, monkeypatch):
    reader, asked = load_reader(ENGLISH), ["Do you lie awake?", "How is your concentration?", "", ""]
    said = ["Yes.", "Good enough, unless the day is very busy.", ILL[0], "I feel a bit off and the car broke down."]
    owner = reader.skimmer if head == "_heads" else reader
    exact = getattr(owner, head)

    def weights(drift):
        """The first three outputs decide what is read, and how."""

        def drifted(vectors):
            logits = exact(vectors)
            logits[:, :3] += drift * np.array([1, 0, 0.5] if head == "_tuned_head" else [1, 1, 1])[: logits.shape[1]]
            return logits

        monkeypatch.setattr(owner, head, drifted)
        found = reader.read(said, asked)
        return np.append(found.relevance, found.relevance * found.severity / 5)

    # Halving closes in on the steepest change. A slope shrinks with the step, and a jump would not.
    low, high = -14.0, 4.0
    ends = [weights(low), weights(high)]
    assert np.abs(ends[0] - ends[1]).max() > 0.5
    while high - low > 0.005:
        middle = weights((low + high) / 2)
        if np.abs(middle - ends[0]).max() > np.abs(middle - ends[1]).max():
            high, ends[1] = (low + high) / 2, middle
        else:
            low, ends[0] = (low + high) / 2, middle
    assert np.abs(ends[0] - ends[1]).max() < 0.02


def test_a_rating_in_another_language_earns_nothing():
    ratings = ["Mi ánimo es un dos de diez.", "Meine Angst liegt bei eins von zehn.", "Mon moral est à 2/10."]
    reports = ["Duermo más de diez horas y sigo agotada.", "Ich bin seit zehn Tagen sehr traurig."]
    found = load_reader(MULTILINGUAL).read([*ratings, *reports], [""] * 5)
    assert (found.relevance > 0).tolist() == [False] * 3 + [True] * 2
