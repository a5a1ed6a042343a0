import base64
import io
import re
from dataclasses import replace

import av
import numpy as np
import pytest
from hypothesis import given, seed
from hypothesis import strategies as st
from report_examples import (
    CAVEAT,
    CLINICAL,
    EXCHANGES,
    PHQ8,
    RISK,
    assessment,
    card,
    interview,
    read_for_symptoms,
    record,
    refusal,
)

from lowtone.errors import UsageError
from lowtone.report import write_interview_reports
from lowtone.report.interview.anonymous import anonymous_outcomes
from lowtone.report.interview.course import course
from lowtone.report.interview.marking import markable_sentences
from lowtone.report.interview.outcome import by_person, outcomes_of
from lowtone.report.interview.passages import quotes, reasons, strongest, transcript_rows
from lowtone.report.interview.recording import Recording, compress
from lowtone.report.interview.row_times import RowTimes
from lowtone.report.interview.timeline import timeline
from lowtone.results.assessment import Evidence
from lowtone.study import Interview, Passage, Problem, Scale, Study, Turn


def write(folder, *interviews, model=None, problems=(), **options):
    study = Study(interviews, problems)
    return write_interview_reports(study, map(assessment, study.usable), model or card(), folder, **options)


def words(path):
    """What a reader sees."""
    page = re.sub(r"<(script|style)\b.*?</\1>", "", path.read_text(encoding="utf-8"), flags=re.S)
    return " ".join(re.sub(r"<[^>]+>", "", page).split())


def test_one_interview_gives_one_page_with_its_score_error_and_notice(tmp_path):
    page = write(tmp_path / "out", interview())
    assert [path.name for path in page.parent.glob("*.html")] == ["P07.html"]
    for expected in ("9.2 of 24", "3.2 to 15.2", "about 44 %", "4.10 points", "5.90", "holds the interview"):
        assert expected in words(page)
    assert "no better than a guess" not in words(page)
    assert "rests on the words alone" in words(page)


def test_a_weak_model_and_a_single_passage_are_called_out(tmp_path):
    one = interview()
    page = write_interview_reports(Study((one,)), [assessment(one, rests_on=0)], card(rmse=5.8), tmp_path / "out")
    assert "no better than a guess" in words(page)
    assert "rests on one passage, worth +3.00" in words(page)


def test_the_total_leads_its_items(tmp_path):
    one = interview()
    scores = [assessment(one, "sleep", baseline=0), assessment(one)]
    text = words(write_interview_reports(Study((one,)), scores, card(items=["sleep"]), tmp_path / "out"))
    assert "Estimated PHQ-8 score 9.2" in text
    assert "sleep 1.8" in text.partition("Item scores")[2]


def test_a_report_needs_no_scale_times_interval_or_evidence(tmp_path):
    one = Interview("a", "a", (Turn("", "Only words.", role="participant"),))
    bare = replace(assessment(one), interval=None, band=None, evidence=(), measures=None)
    assert "Only words." in words(write_interview_reports(Study((one,)), [bare], card(scale=None), tmp_path / "out"))


def test_a_damaged_recording_costs_only_the_sound(tmp_path):
    (tmp_path / "bad.wav").write_bytes(b"not sound")
    assert "The recording is not in this report" in words(
        write(tmp_path / "o", interview(audio=(tmp_path / "bad.wav",)))
    )


def test_anonymous_reports_hold_nothing_of_the_interviews_even_over_named_ones(tmp_path):
    audio = (record(tmp_path / "secret-file.wav", 40),)
    visits = [interview(f"secret{n}", subject="secret", visit=f"2031-0{n}-17", audio=audio) for n in (2, 1)]
    problems = (Problem("secret1", "warning", "secret-file.wav is quiet"), Problem("secret3", "error", "secret words"))
    write(tmp_path / "out", *visits)
    (tmp_path / "out" / "mine.html").write_text("the user's own")
    index = write(tmp_path / "out", *visits, interview("secret3"), problems=problems, anonymous=True, overwrite=True)
    everything = "".join(path.name + path.read_text(encoding="utf-8") for path in index.parent.iterdir())
    for private in ("secret", "2031-", "Marit", "Okafor", "<audio", *(text for pair in EXCHANGES for text in pair)):
        assert private not in everything
    assert "the user's own" in everything
    assert "Interview 1 Person 1 Visit 2" in words(index)
    assert "1 interview got no score" in words(index)


def test_earlier_reports_and_other_folders_are_not_replaced(tmp_path):
    write(tmp_path / "out", interview())
    with pytest.raises(UsageError, match="--overwrite"):
        write(tmp_path / "out", interview())
    with pytest.raises(UsageError, match="other files"):
        write(tmp_path, interview(), overwrite=True)


def test_every_id_gets_its_own_file_inside_the_folder(tmp_path):
    ids = ["index", "a", "A", "../a", "a/b", "a?b", "NUL", "..", "ก" * 300, "ก" * 301]
    index = write(tmp_path / "out", *map(interview, ids))
    assert len({path.name.casefold() for path in index.parent.glob("*.html")}) == len(ids) + 1
    assert list(tmp_path.iterdir()) == [index.parent]


@pytest.mark.parametrize("anonymous", [False, True])
def test_a_denial_is_listed_without_a_flag_and_its_question_is_not_shared(tmp_path, anonymous):
    one = interview("low", CLINICAL)
    score = read_for_symptoms(one)
    score = replace(
        score, review=(replace(score.review[0], question="Like Henrietta did?", denied=True, speaker="Ottoline"),)
    )
    study = Study((one, calm := interview("calm")))
    index = write_interview_reports(
        study, [score, assessment(calm, review=())], card(), tmp_path / "out", anonymous=anonymous
    )
    pages = " ".join(map(words, index.parent.glob("*.html")))
    assert "Reads as a denial" in pages
    assert "plain denials" in words(index)
    assert "read first" not in pages.casefold()
    assert ("Henrietta" in pages) != anonymous
    assert ("Ottoline" in pages, "another speaker" in pages) == (not anonymous, anonymous)


@pytest.mark.parametrize("anonymous", [False, True])
def test_passages_to_read_come_before_the_score_and_are_flagged_in_the_index(tmp_path, anonymous):
    low, refused, calm = interview("low", CLINICAL), interview("refused", CLINICAL), interview("calm")
    scores = [read_for_symptoms(low), assessment(calm, review=())]
    study = Study((low, refused, calm), (refusal(refused),))
    index = write_interview_reports(study, scores, card(), tmp_path / "out", anonymous=anonymous)
    names = ("Interview-1", "Interview-3", "Interview-2") if anonymous else ("low", "refused", "calm")
    first, second, third = (words(index.with_name(f"{name}.html")) for name in names)
    assert first.index("Read first: 1 passage") < first.index("Estimated PHQ-8")
    assert second.index("Read first: 1 passage") < second.index("Not scored")
    assert (RISK in first.partition("Estimated")[0], RISK in second) == (not anonymous,) * 2
    assert "No passage about suicide or self-harm was found" in third
    assert words(index).index("Read first: 2 interviews") < words(index).index("Estimated")
    assert words(index).count("Suicide or self-harm: read first") == 2
    for text in (first, second, third, words(index)):
        assert "no risk assessment" in text
        assert "no all-clear" in text


def test_a_lone_interview_with_no_score_gets_a_page_or_else_an_index_that_says_why(tmp_path):
    one = interview("a", CLINICAL)
    page = write(tmp_path / "out", one, problems=(refusal(one),))
    assert (page.name, RISK in words(page), "too little was said" in words(page)) == ("a.html", True, True)
    index = write(tmp_path / "out", one, problems=(replace(refusal(one), review=None),), overwrite=True)
    assert [path.name for path in index.parent.glob("*.html")] == ["index.html"]
    assert "a: No score: too little was said" in words(index)
    assert "No words were searched" in words(index)


def test_each_symptom_shows_its_status_points_and_passages(tmp_path):
    one = interview("a", CLINICAL)
    index = write_interview_reports(Study((one, interview("b"))), [read_for_symptoms(one)], card(), tmp_path / "out")
    text = words(index.with_name("a.html"))
    assert "Sleep reported +3.00 points ▲ +3.00 How have you been sleeping? I wake at four most nights." in text
    assert "Appetite or weight denied −0.60 points ▼ −0.60 Have you lost your appetite? No." in text
    assert "Not mentioned Loss of interest · Low mood · Tiredness" in text
    assert "Words, 3 of 6 passages" in text
    assert "a – – ● +3.0 – ○ −0.6 – – – ● +1.2 – –" in words(index)


@pytest.mark.parametrize("anonymous", [False, True])
def test_doubts_and_the_caveat_stand_once_with_the_score(tmp_path, anonymous):
    one = interview()
    inferred = Problem(one.id, "warning", "notes.vtt: Marit is taken as the participant.", "roles-inferred")
    score = assessment(one, warnings=(inferred.message, "There is little speech."), seen=True, held_out=False)
    study, model = Study((one, interview("other")), (inferred,)), replace(card(), caveat=CAVEAT)
    index = write_interview_reports(study, [score], model, tmp_path / "out", anonymous=anonymous)
    page = words(index.with_name("Interview-1.html" if anonymous else "P07.html"))
    roles = "was inferred from the conversation" if anonymous else inferred.message
    for doubt in (roles, "There is little speech.", "Not held out", CAVEAT):
        assert page.count(doubt) == page.partition("What the score rests on")[0].count(doubt) == 1
    for doubt in ("2 doubts", roles, "Not held out", CAVEAT):
        assert doubt in words(index)


@pytest.mark.parametrize("kind", ["doubt", "recording", "other"])
@pytest.mark.parametrize(
    "message",
    [
        "Okafor is loud.",
        "It says 'zebra crossing'.",
        "zebra.wav is quiet.",
        "See /zebra.",
        "It is like P08.",
        "Not met (zebra).",
    ],
)
def test_an_anonymous_doubt_holds_no_name_path_or_quotation(message, kind):
    one = interview()
    study = Study((one, interview("P08")), (Problem(one.id, "warning", message, kind),))
    shared, _ = anonymous_outcomes(outcomes_of(study, [assessment(one, warnings=(message,))], card()))
    assert len(shared.doubts) == 1
    assert not re.search("Okafor|zebra|P0[78]", repr(shared) + str(shared.main.to_json()))


def test_a_folder_for_sharing_keeps_nothing_else_that_lowtone_wrote_and_loses_nothing(tmp_path):
    folder = tmp_path / "out"
    page = write(folder, interview("secret"))
    ours = {
        "scores.csv": "id,subject,visit,target,score\nsecret,secret,,phq8,3",
        "saved by Excel.csv": '\ufeff"id";"score"\nsecret;3,5',
        "secret-marked.csv": "start,end,speaker,role,text\n",
        "printed.json": '{"assessments": [{"id": "secret"}]}',
        "a copy.html": page.read_text(encoding="utf-8"),
        "model/model.json": '{\n "format": "lowtone-model"}',
    }
    others = {".secret.0a1b2c3d.partial/secret.html": "secret", "letter.txt": "Dear editor, our id is 5."}
    for name, text in (ours | others).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    write(folder, interview("secret"), anonymous=True, overwrite=True)
    assert {path.name for path in folder.iterdir()} == {"Interview-1.html", "reports.json", "letter.txt"}
    (aside,) = tmp_path.glob("out-not-for-sharing-*")
    assert {name: (aside / name).read_text(encoding="utf-8") for name in ours} == ours


@pytest.mark.parametrize(
    ("score", "expected"), [(9.9, "moderate (counts as 10)"), (9.46, "mild (counts as 9)"), (12.4, "moderate 12.4")]
)
def test_a_score_between_two_bands_says_what_it_counts_as(tmp_path, score, expected):
    one = interview()
    scores = [replace(assessment(one), score=score, band=PHQ8.band(score))]
    assert expected in words(write_interview_reports(Study((one,)), scores, card(), tmp_path / "out"))


def test_a_scale_of_words_shows_the_users_word_and_a_chance(tmp_path):
    one, scale = interview(), Scale.of_words(["Kontrolle", "Fall"])
    score = replace(assessment(one), score=0.72, band="Fall", interval=(0, 1), cutoff_chance=0.72)
    text = words(write_interview_reports(Study((one,)), [score], card(scale), tmp_path / "out"))
    assert "Estimated phq8 Fall" in text
    assert "The chance of “Fall” is about 72 %" in text
    assert "likely to be" not in text


@pytest.mark.parametrize(
    ("visits", "scores", "since_first", "since_previous"),
    [
        (["10", "2", "1"], [3, 7, 10], [None, -3, -7], [None, -3, -4]),
        (["2031-03-01", "2031-01-09 14:30", "2031-02-01"], [3, 7, 10], [None, 3, -4], [None, 3, -7]),
        (["1", "2", "3"], [9, None, 4], [None, None, -5], [None, None, -5]),
        (["1", "2", "3"], [None, 9, 4], [None, None, -5], [None, None, -5]),
        ([None, "1", "2"], [20, 9, 4], [None, -5, None], [None, -5, None]),
        (["1", "1", "2"], [9, 11, 4], [None, None, -6], [None, None, -6]),
        ([None, None, None], [3, 7, 10], [None] * 3, [None] * 3),
    ],
)
@pytest.mark.parametrize("anonymous", [False, True])
def test_change_survives_gaps_blanks_and_repeats(visits, scores, since_first, since_previous, anonymous):
    interviews = tuple(interview(f"v{n}", subject="P", visit=visit) for n, visit in enumerate(visits))
    given = [replace(assessment(one), score=score) for one, score in zip(interviews, scores, strict=True) if score]
    outcomes = outcomes_of(Study(interviews), given, card())
    (person,) = by_person(anonymous_outcomes(outcomes) if anonymous else outcomes).values()
    found = course(person, "phq8", 2.0)
    assert [visit.since_first and visit.since_first.points for visit in found] == since_first
    assert [visit.since_previous and visit.since_previous.points for visit in found] == since_previous


def test_small_steps_add_up_to_a_change_beyond_the_error_under_the_visits_own_names():
    weeks = {0: 13.3, 1: 11.0, 2: 8.5, 8: 6.0}
    interviews = tuple(interview(f"w{n}", subject="P", visit=str(7 * n), visit_name=f"week {n}") for n in weeks)
    scores = [replace(assessment(one), score=score) for one, score in zip(interviews, weeks.values(), strict=True)]
    outcomes = outcomes_of(Study(interviews), scores, card())
    found = course(outcomes, "phq8", 2.0)[1:]
    assert [(visit.label, visit.place) for visit in found] == [("week 1", 0.125), ("week 2", 0.25), ("week 8", 1)]
    assert [visit.since_first.beyond_error for visit in found] == [False, True, True]
    assert [visit.since_previous.beyond_error for visit in found] == [False] * 3
    assert course(outcomes, "phq8", None)[-1].since_first.beyond_error is None


def placed(turns, evidence):
    return reasons(turns, replace(assessment(interview()), evidence=tuple(evidence)), RowTimes(turns, None))


def shaded(turns, evidence):
    rows = transcript_rows(turns, placed(turns, evidence), RowTimes(turns, None))
    return [[(piece.text, piece.reason and piece.reason.points) for piece in row.pieces] for row in rows]


def said(*texts):
    return [Turn("P", text, role="participant") for text in texts]


def test_sentences_of_one_row_are_shaded_apart():
    evidence = [Evidence("text", "No.", None, None, (0,), 0.5, points) for points in (1, -2)]
    assert shaded(said("No. No."), evidence) == [[("No.", 1), (" ", None), ("No.", -2)]]


def test_a_pair_shades_its_whole_answer_and_not_its_question():
    turns = [Turn("I", "Well?", role="interviewer"), *said("Bad.", "Very.")]
    pair = Evidence("text", "Well?\nBad. Very.", None, None, (0, 1, 2), 1, 2)
    assert shaded(turns, [pair]) == [[("Well?", None)], [("Bad.", 2)], [("Very.", 2)]]


@given(st.lists(st.tuples(st.sampled_from(["no", "not", "no.", "o"]), st.booleans(), st.booleans()), min_size=1))
@seed(0)
def test_each_word_gets_its_own_sentences_shade_wherever_rows_are_cut(spoken):
    """Each word may open a row, a sentence or both."""
    rows, sentences = [], []
    for word, opens_row, opens_sentence in spoken:
        rows += [[]] * (opens_row or not rows)
        sentences += [[]] * (opens_sentence or not sentences)
        rows[-1].append((word, len(sentences)))
        sentences[-1].append((word, len(rows) - 1))
    evidence = [
        Evidence("text", " ".join(w for w, _ in one), None, None, tuple(dict.fromkeys(r for _, r in one)), 0, number)
        for number, one in enumerate(sentences, 1)
    ]
    found = shaded(said(*(" ".join(word for word, _ in row) for row in rows)), evidence)
    assert [[(word, points) for text, points in row for word in text.split()] for row in found] == rows


@given(st.text("ab .", min_size=1), st.lists(st.text("ab .", max_size=4), max_size=5))
@seed(0)
def test_shading_never_loses_or_repeats_a_word(text, quotes):
    (pieces,) = shaded(said(text), [Evidence("text", quote, None, None, (0,), 0.1, 1) for quote in quotes])
    assert "".join(piece for piece, _ in pieces) == text


def test_a_passage_shows_its_whole_question_and_no_mere_sound_of_listening():
    first, second, sound = (Turn("I", text, role="interviewer") for text in ("And how do", "you sleep?", "Mm."))
    turns = [first, second, *said("Badly."), sound, *said("Very.")]
    found = placed(turns, [Evidence("text", turns[row].text, None, None, (row,), 0.5, 1) for row in (2, 4)])
    assert [reason.quote.question for reason in found] == ["And how do you sleep?", None]


def test_the_small_contributions_of_a_long_interview_keep_their_sign():
    evidence = [Evidence("text", "a", 0, 1, (), 0.1, points) for points in (0.003, -0.00075, 0)]
    assert [reason.direction for reason in placed((), evidence)] == ["up", "down", "flat"]


def test_words_and_voice_are_ranked_by_their_points_alone():
    kinds = (("text", 2.38), ("speech", 4), ("text", 1), ("speech", 3), ("speech", -5))
    found = placed((), [Evidence(kind, "a", 0, 1, (), 0.1, points) for kind, points in kinds])
    assert [reason.points for reason in strongest(found, "up")] == [4, 3, 2.38, 1]


@pytest.mark.parametrize("level", [1, 0.01])
@pytest.mark.parametrize("end", [20, None])
def test_a_sentence_plays_its_sound_and_not_the_pause_in_its_row(level, end):
    """The row's sound is at 2-4 s and 15-19 s, and a loud voice follows."""
    loudness = np.repeat(np.float32([0, level, 0, level, 0, 1]), [20, 20, 110, 40, 10, 100])
    turns = [Turn("P", "I sleep so badly. It is worst at dawn.", 0, end, "participant"), Turn("I", "Oh.", 20, 30)]
    passages = [Passage(text, None, None, (0,)) for text in ("I sleep so badly.", "It is worst at dawn.")]
    found = quotes(turns, passages, RowTimes(turns, Recording(b"", 30, loudness)))
    assert [quote.span for quote in found] == [(2, 4), (15, 19)]


@given(st.lists(st.sampled_from([0, 0, 0.01, 1]), max_size=60), *[st.floats(0, 8)] * 2, *[st.floats(0, 1)] * 2)
@seed(0)
def test_a_part_of_a_row_is_always_inside_it(levels, start, length, one, other):
    recording = Recording(b"", len(levels) / 10, np.float32(levels))
    span = RowTimes([Turn("P", "a", start, start + length)], recording).heard(0, *sorted((one, other)))
    assert start - 0.001 <= span.start <= span.end <= start + length + 0.001


@given(st.text("aA ม好.?!。\"'(…1\n", min_size=1))
@seed(0)
def test_every_word_of_a_row_can_be_marked(text):
    (turn,) = said(text)
    found = markable_sentences(turn, 0, RowTimes([turn], None))
    assert "".join("".join(sentence.text for sentence in found).split()) == "".join(text.split())


def test_pauses_come_from_the_sound_or_else_from_the_transcript(tmp_path):
    turns = interview(exchanges=EXCHANGES[:2]).turns
    recording = compress([record(tmp_path / "a.wav", 20)])
    assert timeline(turns, RowTimes(turns, None).spans, [], None).lanes["Pauses"] == [(2, 4), (9, 10), (12, 14)]
    assert timeline((), {}, [], recording).lanes["Pauses"] == [(2, 4), (9, 10), (12, 14), (19, 20)]


def test_the_embedded_sound_keeps_its_times_across_files_and_fits_an_hour_in_15_mb(tmp_path):
    page = write(tmp_path / "out", interview(audio=(record(tmp_path / "a.wav", 20),) * 2)).read_text(encoding="utf-8")
    packed = re.search(r'id="recording">([^<]+)<', page)[1]
    with av.open(io.BytesIO(base64.b64decode(packed))) as container:
        sound = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    assert 33 + np.argmax(np.abs(sound[33 * 16_000 :]) > 0.1) / 16_000 == pytest.approx(34, abs=0.02)
    assert len(packed) * 3600 / 40 < 15e6
