from dataclasses import replace

import numpy as np
import pytest
import soundfile
from small_models import UNSEEN, demo_model, demo_study, small_settings

import lowtone
from lowtone.features.text.encoders import default_encoder
from lowtone.features.text.language import study_languages
from lowtone.study import Interview, Study, Turn

CALM = ["I came on the bus today.", "We have a small dog.", "I live in a flat near the park.", "Work is all right."]
GERMAN = ["Ich schlafe schlecht und habe keine Lust auf irgendetwas.", "Alles ist schwer und ich bin immer müde."]
THAI = ["ช่วงนี้นอนไม่หลับเลย รู้สึกเหนื่อย", "ไม่อยากเจอใคร ไม่อยากทำอะไรเลย"]


def said(answers, question="And then?"):
    pairs = [(Turn("I", question, role="interviewer"), Turn("P", text, role="participant")) for text in answers]
    return Interview("new", "new", tuple(turn for pair in pairs for turn in pair))


@pytest.fixture(scope="module")
def text_model():
    return demo_model("auto", modalities="text")


@pytest.fixture(scope="module")
def unseen():
    return lowtone.load_inputs([UNSEEN]).interviews[0]


def test_small_talk_earns_nothing_and_dilutes_nothing(text_model):
    ill = ["I feel hopeless.", "I cry every day.", "I lie awake until four."]
    alone, chatty = (text_model.assess(said(answers)) for answers in (ill, [*ill, *CALM[:3] * 10]))
    assert chatty.score == pytest.approx(alone.score, abs=1e-4)
    assert chatty.score > chatty.baseline
    assert {(item.weight, item.contribution, item.symptom) for item in chatty.evidence[3:]} == {(0, 0, None)}


def test_the_interval_widens_where_little_was_said(text_model):
    def width(count):
        low, high = text_model.assess(said(["I have been a bit low this week."] * count)).interval
        return high - low

    assert width(1) > 1.1 * width(12)


def test_a_target_unlike_mood_is_learned_from_all_the_talk():
    pets = ["We have a small dog.", "Our dog loves the park.", "I walk the dog every morning."]
    cars = ["We have a small car.", "Our car needs new tyres.", "I wash the car on Sundays."]
    people = [
        replace(said([(pets, cars)[n % 2][n % 3], f"I live at number {n}."]), id=f"p{n}", subject=f"p{n}")
        for n in range(30)
    ]
    study = Study(tuple(replace(each, columns={"miles": str(10 * (n % 2) + n % 3)}) for n, each in enumerate(people)))
    model = lowtone.train(study, "miles", settings=small_settings("auto"))
    dog, car = (model.assess(said([f"We have an old {what}.", "I live at number 4."])).score for what in ("dog", "car"))
    assert car - dog > 6
    with pytest.raises(lowtone.InputError, match="too far"):
        model.assess(said(["The TCP handshake has three steps.", "Quarterly revenue rose by four per cent."]))


def test_the_interviewer_earns_no_score(text_model):
    def moved_by_leading(answers):
        leading = said(answers, "So you feel hopeless and worthless, and think about death all the time?")
        return text_model.assess(leading).score - text_model.assess(said(answers)).score

    well = "I have been in good spirits lately."
    assert moved_by_leading([*CALM[:3], well]) == pytest.approx(0, abs=1e-6)
    # Once the speaker's state was asked about, this is no small talk. It counts as what it says, not as the question.
    assert moved_by_leading(["Work is all right.", well]) <= 1e-6


def test_one_alarming_sentence_is_pointed_out(text_model):
    well = ["I sleep well enough.", "I came on the bus today."]
    alarm = "I feel hopeless, exhausted and sad, and I cannot sleep at all."
    assert text_model.assess(said([CALM[1], alarm, CALM[2]])).rests_on == 1
    assert text_model.assess(said([alarm, "I am sad all day.", "Nothing is any good.", alarm, *well])).rests_on is None


@pytest.mark.parametrize(
    ("answers", "reason"),
    [
        (["Yes."], "too little speech"),
        (GERMAN, "another language"),
        (THAI, "another language"),
        (
            ["The TCP handshake has three steps.", "Quarterly revenue of the firm rose by four per cent."],
            "nothing that",
        ),
    ],
)
def test_what_cannot_be_judged_gets_a_reason_and_no_score(text_model, answers, reason):
    with pytest.raises(lowtone.InputError, match=reason):
        text_model.assess(said(answers))


def test_noise_gets_no_score(tmp_path):
    soundfile.write(tmp_path / "noise.wav", np.random.default_rng(0).normal(0, 0.05, 160_000), 16_000)
    noise = Interview("noise", "noise", (Turn("P", "", 0, 10, "participant"),), (tmp_path / "noise.wav",))
    with pytest.raises(lowtone.InputError, match="too little speech"):
        demo_model("auto", modalities="speech").assess(noise)


def test_fusion_scores_with_either_modality_and_the_interval_that_fits(unseen):
    model = demo_model("auto")
    both, words = model.assess(unseen), model.assess(replace(unseen, audio=()))
    assert {item.modality for item in both.evidence} == {"text", "speech"}
    assert {item.modality for item in words.evidence} == {"text"}
    errors = model.targets["phq8"].errors
    assert errors.keys() == {"text", "speech", "speech+text"}
    assert words.score - words.interval[0] == pytest.approx(errors["text"].half_width, rel=0.3)
    assert both.score - both.interval[0] == pytest.approx(errors["speech+text"].half_width)
    assert {"Pitch range", "Response delay", "Speech rate"} <= {measure.name for measure in both.measures}
    assert words.measures is None


def test_each_target_has_its_own_evidence_and_only_the_total_has_bands(unseen):
    interviews = [
        replace(i, audio=(), columns={"item": str(3 - int(i.columns["phq8"]) // 7), "sum": i.columns["phq8"]})
        for i in demo_study().interviews
    ]
    interviews[0] = replace(interviews[0], columns={**interviews[0].columns, "item": ""})
    model = lowtone.train(Study(tuple(interviews)), ["item", "sum"], scale="phq8", settings=small_settings("auto"))
    item, total = model.assess_study(Study((unseen,))).assessments
    assert (item.target, item.band, total.target) == ("item", None, "sum")
    assert total.band is not None
    assert np.corrcoef([[piece.contribution for piece in own.evidence] for own in (item, total)])[0, 1] < -0.6


@pytest.mark.parametrize(("answers", "code"), [(CALM, "en"), (GERMAN, "de"), (THAI, "th")])
def test_the_encoder_follows_the_language(answers, code):
    languages = study_languages([said(answers)] * 5)
    assert languages == [code]
    assert ("multilingual" in default_encoder("sentence", languages)) == (code != "en")


def test_the_chance_of_reaching_the_cut_off_follows_the_held_out_errors(text_model):
    held_out = [each for each in text_model.assess_study(demo_study()).assessments if each.seen]
    reached = {i.id: float(i.columns["phq8"]) >= 10 for i in demo_study().interviews}
    assert np.mean([each.cutoff_chance for each in held_out]) == pytest.approx(
        np.mean([reached[each.id] for each in held_out]), abs=0.08
    )
    assert all(each.cutoff_chance > 0.9 for each in held_out if each.interval[0] > 10)
    assert all(each.cutoff_chance < 0.1 for each in held_out if each.interval[1] < 9)


def test_recordings_alone_are_enough_and_their_speakers_decide_no_modality(tmp_path):
    """`ridge` goes on hearing the voice, though finding the participant gave it the words."""
    some = [
        replace(each, turns=(), split="dev" if n == 0 else "train")
        for n, each in enumerate(demo_study().interviews[:5])
    ]
    for name, modalities in (("auto", ("text", "speech")), ("ridge", ("speech",))):
        model = lowtone.train(Study(tuple(some), folder=tmp_path), "phq8", model=name, settings=small_settings(name))
        assert model.card.modalities == modalities
