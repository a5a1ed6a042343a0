"""Interviews as people type them and set them out in Word: the participant's words, and nothing else."""

import random
import textwrap

import docx
import pytest

from lowtone.readers import ReadOptions, load_inputs
from lowtone.readers.transcripts import clean_text

QUESTIONS = ["How has your week been?", "Tell me about your nights.", "Do you feel hopeless?", "What do you enjoy?"]
ANSWERS = [
    "I have been well. I went to the coast with my brother and walked for hours.",
    "I sleep through. I wake when the birds start and I am glad to get up.",
    "No, never.",
    "My allotment. I love every minute there, and I grow far more than I can eat.",
]
PAIRS = list(zip(QUESTIONS, ANSWERS, strict=True))
ROWS = [row for pair in PAIRS for row in zip(("Interviewer", "Participant"), pair, strict=True)]
TURNS = [f"{who}: {text}" for who, text in ROWS]
SAID = " ".join(ANSWERS)


def scored(path, **options):
    """The participant's words, or the refusal."""
    study = load_inputs([path], ReadOptions(**options))
    errors = [problem.message for problem in study.problems if problem.severity == "error"]
    return errors[0] if errors else " ".join(t.text for t in study.interviews[0].turns if t.role == "participant")


@pytest.fixture
def typed(write):
    return lambda paragraphs, gap="\n\n", **options: scored(write("a.txt", gap.join(paragraphs)), **options)


@pytest.fixture
def in_word(tmp_path):
    def read(paragraphs=(), table=()):
        """A paragraph is a list of runs, each its words and its style."""
        document = docx.Document()
        for runs in paragraphs:
            paragraph = document.add_paragraph()
            for text, style in runs:
                run = paragraph.add_run(text, style="Emphasis" if style == "named" else None)
                run.bold, run.italic = style == "bold" or None, style == "italic" or None
        grid = document.add_table(0, len(table[0])) if table else None
        for row in table:
            for cell, text in zip(grid.add_row().cells, row, strict=True):
                cell.text = text
        document.save(tmp_path / "a.docx")
        return scored(tmp_path / "a.docx")

    return read


@pytest.mark.parametrize(
    "note",
    [
        "She looks worn out and starts to cry.",
        "Rob starts crying.",
        "Here the participant became upset and we took a break.",
        "Tape 1 ends.",
        "Phone rings and the talk stops for a while.",
        "Talk about her late father has been removed.",
        "Memo - guilt may lie under this.",
        "{seems hopeless}",
        "[Very tearful, and\nslow to go on]",
    ],
)
def test_notes_between_turns(typed, note):
    assert typed([*TURNS[:4], note, *TURNS[4:]]) == SAID


@pytest.mark.parametrize("more", ["She looks after me.", "He seems fine about it, though.", "The nights are quiet."])
def test_a_further_paragraph_is_no_note(typed, more):
    assert typed([*TURNS, more]).startswith(SAID)
    assert more in typed([*TURNS[:4], more, *TURNS[4:]])


def test_notes_inside_a_turn():
    assert clean_text("No. (She looks away.) *wipes tears* {low} My son (he seems well) calls.") == (
        "No. My son (he seems well) calls."
    )


def test_an_answer_goes_on_after_an_interjection_in_square_brackets(typed):
    assert typed(turn.replace("through. ", "through. [Interviewer: Mhm] ") for turn in TURNS) == SAID


def test_a_question_that_lost_its_name_is_not_the_participants(typed):
    assert typed(turn.removeprefix("Interviewer: ") if "hopeless" in turn else turn for turn in TURNS) == SAID


@pytest.mark.parametrize("order", [1, -1])
def test_a_description_among_the_details(typed, order):
    details = ["Participant: Male, 61, diagnosed with depression.", "Interviewer: Mia Holt"]
    assert typed(details[::order] + TURNS) == SAID


@pytest.mark.parametrize("seed", range(40))
def test_pages_and_line_numbers_fall_anywhere(typed, seed):
    chance = random.Random(seed)
    width, length = chance.randint(45, 70), chance.randint(3, 5)
    lines = [line for turn in TURNS for line in textwrap.wrap(turn, width)]
    footer = chance.choice(
        [
            "\nLow Mood Study - Confidential\n{}\n",
            "Low Mood Study    Page {}",
            "\nThis transcript was exported on 5 May.\n",
        ]
    )
    paged = (line + f"\n{footer.format(n // length)}" * (n % length == 0) for n, line in enumerate(lines, 1))
    assert typed(paged, "\n") == SAID
    assert typed((f"{n} {line}" for n, line in enumerate(lines, 1)), "\n") == SAID


def test_a_numbered_line_that_opens_with_a_unit(typed):
    lines = "\n".join(TURNS).replace(" minute", "\nminute").split("\n")
    assert typed((f"{n} {line}" for n, line in enumerate(lines, 1)), "\n") == SAID


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (("Mia Holt (MH)", "Rob Vale (RV)"), ("MH", "RV")),
        (("Mia Holt", "Rob Vale"), ("Holt", "Vale")),
        (("Mia", "Rob Vale"), ("Mia", "Rob")),
        (("R", "I"), ("R", "I")),
        (("P", "R"), ("P", "R")),
    ],
)
def test_names_in_full_then_short_and_initials_either_way_round(typed, first, later):
    assert typed(f"{(later if n > 1 else first)[n % 2]}: {text}" for n, (_, text) in enumerate(ROWS)) == SAID


def test_a_relative_of_the_same_surname_is_someone_else(typed):
    turns = [turn.replace("Participant", "Vale") for turn in TURNS]
    assert "wretched" not in typed([turns[0], "Ann Vale: He is wretched.", *turns[1:]]).partition("\n")[0]


@pytest.mark.parametrize("layout", ["Q{n}. {q}\n{a}", "Interviewer: {q}\n\n{a}", "{q}\n\nP: {a}", "I: {q} P: {a}"])
def test_one_side_named(typed, layout):
    assert typed(layout.format(n=n, q=q, a=a) for n, (q, a) in enumerate(PAIRS, 1)) == SAID


@pytest.mark.parametrize("more", ["Many people feel low.", "Take your time.\nI have been well."])
def test_an_interviewer_who_goes_on_gives_no_answer(typed, more):
    assert "Put a name before each answer" in typed(f"Interviewer: {q}\n{more}" for q in QUESTIONS)


def test_questions_and_answers_all_under_the_name_participant(typed):
    assert typed(f"Participant: {text}" for _, text in ROWS) == SAID


@pytest.mark.parametrize("styles", [("bold", ""), ("", "italic"), ("named", ""), ("bold", "italic")])
def test_styles_stand_in_for_names(in_word, styles):
    parts = [(part, styles[n % 2]) for n, (_, text) in enumerate(ROWS) for part in text.replace(". ", ".|").split("|")]
    assert in_word([part] for part in parts) == SAID


def test_italics_are_a_note_unless_the_answers_are_italic_too(in_word):
    def turns(style):
        return [[(f"{who}: ", "bold"), (text, style * (who == "Participant"))] for who, text in ROWS]

    more = [("It all went grey that spring.", "italic")]
    assert in_word([*turns("")[:2], more, *turns("")[2:]]) == SAID
    assert "grey" in in_word([*turns("italic")[:2], more, *turns("italic")[2:]])


@pytest.mark.parametrize(
    "table",
    [
        [[who, text, "Masks despair." * (n % 3 == 1)] for n, (who, text) in enumerate(ROWS)],
        [[("Mood", "Sleep")[n // 4], who, text] for n, (who, text) in enumerate(ROWS)],
        [["Themes", "Original", "Comments"], *(["Denial", turn, "It hides sadness."] for turn in TURNS)],
        [["Transcript", "Comments"], ["\n".join(TURNS), "It hides sadness.\nDespair."]],
        [["No.", "Question", "Response", "Notes"], *([str(n), *pair, "Flat."] for n, pair in enumerate(PAIRS))],
    ],
)
def test_only_one_column_is_speech(in_word, table):
    assert in_word(table=table) == SAID


def test_a_sheet_of_questions_and_answers(write):
    assert scored(write("a.tsv", "\n".join(map("\t".join, [("Question", "Answer"), *PAIRS])))) == SAID


def test_times_with_frames(write):
    rows = (f"{who}\t00:00:{n:02}:12\t{text}" for n, (who, text) in enumerate(ROWS))
    study = load_inputs([write("a.tsv", "\n".join(["speaker\tstart\ttext", *rows]))])
    assert [turn.start for turn in study.interviews[0].turns] == list(range(len(ROWS)))


@pytest.mark.parametrize("heading", ["Interview {}", "Participant ID: P0{}"])
def test_several_interviews_in_one_file(typed, heading):
    assert "several interviews" in typed([heading.format(1), *TURNS, heading.format(2), *TURNS])
    assert typed([heading.format(1), *TURNS[:4], heading.format(1), *TURNS[4:]]) == SAID


def test_a_diary_has_dates_and_retold_questions(typed):
    retold = "Mum rang and said, how are you? Then she asked me, do you eat? I do."
    assert typed(["Diary", "Monday 4 March", *ANSWERS[:2], "5 March 2024", retold]) == " ".join([*ANSWERS[:2], retold])


def test_the_user_can_say_that_a_text_with_no_names_is_the_participants(typed):
    alone = [*ANSWERS, "Do you garden?", "Have you tried beans?"]
    assert "--participant unnamed" in typed(alone)
    assert typed(alone, participants=["unnamed"]) == " ".join(alone)


def test_many_questions_are_a_dialogue_however_long_the_answers(typed):
    assert "not told apart" in typed(
        ["and what did you do then", *["we carried on with the work all that year"] * 150] * 12, "\n"
    )


@pytest.mark.parametrize("place", [0, 3, len(TURNS)])
def test_someone_who_speaks_once_is_never_the_participant(typed, place):
    assert typed([*TURNS[:place], "Ann Vale: He is often tired, I think.", *TURNS[place:]], "\n") == SAID


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize("place", [4, len(TURNS)])
@pytest.mark.parametrize(
    "line",
    [
        "NB Client seems hopeless.",
        "N.B. I could not make out much of this,\nand she seems hopeless.",
        "NB sounds hopeless",
        "#hopelessness #sleep",
        "#low-mood",
        "Her husband (from the kitchen): She never eats.",
        "Rob's older sister: I never see him eat.",
        "Female voice: Time for your tablets.",
        "Man in the corridor: Is this room free?",
    ],
)
def test_a_line_of_someone_elses_is_named_and_not_scored(write, line, place, gap):
    path = write("a.txt", gap.join([*TURNS[:place], line, *TURNS[place:]]))
    assert scored(path) == SAID
    assert any(line[:20] in problem.message for problem in load_inputs([path]).problems)


@pytest.mark.parametrize("note", ["NB Seems low.", "#sleep"])
def test_an_answer_goes_on_after_a_note(typed, note):
    assert typed([*TURNS[:4], note, "I like that.", *TURNS[4:]]) == SAID.replace("up. ", "up. I like that. ")
    assert typed([*TURNS[:-1], note, TURNS[-1]]) == SAID


@pytest.mark.parametrize(
    "more",
    [
        "NB people like me sleep well.",
        "My husband: He snores.",
        "Her husband: now there is a sleeper.",
        "The doctor said: Keep it up.",
        "The voice: You are no good.",
        "The answer: No coffee.",
        "#1 is the quiet, I think.",
        "(and I mean every night)",
        "I have help (mum: 80, dad: 85) and pills (A: 10 mg) (PS: I like them).",
    ],
)
def test_words_that_only_resemble_someone_elses(typed, more):
    assert more in typed([*TURNS[:4], more, *TURNS[4:]])


@pytest.mark.parametrize("answer", ["I am glad to be", "I am glad..."])
@pytest.mark.parametrize("more", ["#home #blessed", "NB people like me agree."])
def test_a_line_that_finishes_a_written_answer(typed, answer, more):
    assert typed([*TURNS, f"Participant: {answer}", more], "\n") == f"{SAID} {answer} {more}"


def test_a_note_after_an_unfinished_sentence(typed):
    lines = [*TURNS[:3], "Participant: I sleep through, and when I wake I am\nglad, so", "NB Seems low.", "#sleep"]
    assert typed([*lines, *TURNS[4:]], "\n").count("glad, so No, never.") == 1


def test_hashtags_inside_an_answer_stay_and_are_pointed_out(write, messages):
    path = write("a.txt", "\n".join(TURNS) + " #blessed [coded #joy]")
    assert scored(path) == f"{SAID} #blessed"
    assert "1 hashtag(s)" in messages(load_inputs([path]), "warning")


@pytest.mark.parametrize("names", [("Interviewer", "Participant"), ("Mia Holt", "Rob Vale"), ("Researcher", "Ian")])
@pytest.mark.parametrize("short", ["I", "Int", "IV", "Interviewer", "Q", "Mother"])
def test_an_interjection_under_a_short_name(typed, names, short):
    rows = (f"{names[n % 2]}: {text}" for n, (_, text) in enumerate(ROWS))
    assert typed(row.replace("through. ", f"through. ({short}: Oh (laughs) how sad.) ") for row in rows) == SAID


@pytest.mark.parametrize(("name", "short"), [("Participant", "P"), ("Rob Vale", "RV"), ("Rob Vale", "Rob")])
def test_the_participant_interjects_too(typed, name, short):
    turns = (turn.replace("Participant", name).replace("nights.", f"nights. ({short}: Gladly.)") for turn in TURNS)
    assert typed(turns) == SAID.replace("I sleep", "Gladly. I sleep")


def test_an_interviewer_who_only_interjects(typed):
    assert typed(f"Participant: {answer} (I: How sad.)" for answer in ANSWERS) == SAID


@pytest.mark.parametrize(
    "key", [("bold text", "plain text"), ("in italics", "Normal font."), ("bold", "the respondent")]
)
def test_a_key_to_the_labels(typed, key):
    assert typed(["Key", f"Interviewer: {key[0]}", f"Participant: {key[1]}", "(.) short pause", *TURNS]) == SAID
