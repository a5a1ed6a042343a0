"""Exports as the usual tools write them. Only speech is speech, and every word keeps its speaker."""

import json
from dataclasses import replace

import docx
import pytest

from lowtone.readers import load_inputs
from lowtone.readers.text import read_text
from lowtone.readers.transcripts import clean_text, read_transcript, transcript_csv
from lowtone.study import Turn

TALK = [
    ("Mia Holt", "Are you ever miserable?"),
    ("Rob Vale", "Hardly, I like my life."),
    ("Mia Holt", "Do you dread the mornings?"),
    ("Rob Vale", "I get up gladly."),
    ("Mia Holt", "Is your work a burden?"),
    ("Rob Vale", "No, I look forward to it."),
]
STARTS = [2, 12, 22, 32, 42, 52]
PLAIN = "".join(f"{who}: {text}\n" for who, text in TALK)
CUE = "00:00:{s:02}.000 --> 00:00:{e:02}.000"
TYPED = {
    "webex.vtt": ("WEBVTT\n\n", '{s} "{who}" (77)\n' + CUE + "\n{text}\n\n"),
    "meet.vtt": ("WEBVTT\n\n", CUE + "\n({who})\n{text}\n\n"),
    "after-the-times.srt": ("", "{s}\n" + CUE + " [{who}]\n{text}\n\n"),
    "subtitles.txt": ("WEBVTT\n\n", CUE + "\n<v {who}>{text}\n\n"),
    "qualcoder.txt": ("", "[00.00.{s:02}]\n[{who}] {text}\n\n"),
    "qualcoder-short.txt": ("", "[00.{s:02}] {{{who}}} {text}\n"),
    "f4.txt": ("", "#00:00:{s:02}-0# {who}: {text}\n\n"),
    "atrain.txt": ("Transcription for 2601-P01.wav\n", "\n{who}\n[00:00:{s:02}] - {text}\n"),
    "noscribe.txt": (
        "Visit\n\nTranscribed with noScribe vers. 0.7\n(Language: English (en) | Timestamps: 1)\n\n",
        "{who}: [00:00:{s:02}] {text} (14 Sekunden Pause)\n\n",
    ),
    "teams-panel.txt": (
        "Search\n",
        "{initials}\n\n{who}\n0 minutes {s} seconds0:{s:02}\n{who} 0 minutes {s} seconds\n{text}\n",
    ),
    "rev-ai.txt": ("", "{who}    00:00:{s:02}    {text}\n"),
    "premiere.txt": ("", "00:00:{s:02}:10 - 00:00:{e:02}:02\n{who}\n{text}\n\n"),
    "audacity.txt": ("", "{s}.000\t{e}.000\t{who}: {text}\n"),
}


@pytest.fixture
def read(write):
    def turns_and_problems(name, content):
        study = load_inputs([write(name, content)])
        return study.interviews[0].turns, study.problems

    return turns_and_problems


def said(turns):
    return [(turn.speaker, turn.text) for turn in turns]


def notices(problems):
    return "\n".join(problem.message for problem in problems if problem.kind != "roles-inferred")


@pytest.mark.parametrize("name", TYPED)
def test_typed_exports(read, name):
    top, layout = TYPED[name]
    rows = (
        layout.format(who=who, text=text, s=s, e=s + 5, initials=who[0] + who[4])
        for s, (who, text) in zip(STARTS, TALK, strict=True)
    )
    turns, problems = read(name, top + "".join(rows))
    assert (said(turns), [turn.start for turn in turns], notices(problems)) == (TALK, STARTS, "")


def services():
    rows = [(who, text, s) for s, (who, text) in zip(STARTS, TALK, strict=True)]
    words = [(who, word, s + n / 2) for who, text, s in rows for n, word in enumerate(text.split())]
    whole = " ".join(text for _, text in TALK)
    items = []
    for _, word, s in words:
        items += [{"start_time": str(s), "end_time": str(s + 0.4), "alternatives": [{"content": word.strip(".,?")}]}]
        items += [{"type": "punctuation", "alternatives": [{"content": word[-1]}]}] * (word[-1] in ".,?")
    spans = [{"speaker_label": who, "start_time": str(s), "end_time": str(s + 5)} for who, _, s in rows]
    heard = [
        {"word": w.lower(), "punctuated_word": w, "start": s, "end": s + 0.4, "speaker": who} for who, w, s in words
    ]
    google = [{"word": w, "startTime": f"{s}s", "endTime": f"{s + 0.4}s"} for _, w, s in words]
    tagged = [word | {"speakerTag": who} for word, (who, *_) in zip(google, words, strict=True)]
    return {
        "assemblyai": {
            "text": whole,
            "utterances": [
                {"speaker": who, "text": t, "start": 1000 * s, "end": 1000 * s + 3000} for who, t, s in rows
            ],
            "entities": [{"text": "work", "start": 42000, "end": 43000}],
        },
        "aws": {
            "results": {"transcripts": [{"transcript": whole}], "speaker_labels": {"segments": spans}, "items": items}
        },
        "deepgram": {"results": {"channels": [{"alternatives": [{"transcript": whole, "words": heard}]}]}},
        "google": {
            "results": [
                {"alternatives": [{"transcript": whole, "words": google}]},
                {"alternatives": [{"words": tagged}]},
            ]
        },
        "rev": {
            "monologues": [
                {"speaker": who, "elements": [{"value": w, "ts": s, "end_ts": s + 0.4}, {"value": " "}]}
                for who, w, s in words
            ]
        },
    }


@pytest.mark.parametrize("name", services())
def test_json_of_the_services(read, name):
    turns, _ = read("a.json", json.dumps(services()[name]))
    assert (said(turns), [turn.start for turn in turns]) == (TALK, STARTS)


def test_channels_are_speakers(read):
    def channel(name):
        rows = [
            {"transcript": t, "start": s, "speaker": 0} for s, (who, t) in zip(STARTS, TALK, strict=True) if who == name
        ]
        return {"utterances": rows}

    turns, _ = read("a.json", json.dumps({"channels": [channel("Mia Holt"), channel("Rob Vale")]}))
    assert [(turn.role, turn.text) for turn in turns[:2]] == [("interviewer", TALK[0][1]), ("participant", TALK[1][1])]


def test_speakers_that_cannot_be_joined_to_the_words_are_refused(read):
    document = {"text": "Are you well? I am.", "labels": [{"from": 0, "speaker": 0}, {"from": 2, "speaker": 1}]}
    assert "lists its speakers apart" in notices(read("a.json", json.dumps(document))[1])


@pytest.mark.parametrize(
    "aside",
    [
        *("\nSection 2. Despair\n\n", "GUILT AND SHAME\n", "Hopelessness\n", "\n2. Low mood.\n", "== Sadness ==\n"),
        *("Topic: Grief\n", "Note: looks tearful.\nAvoids eye contact.\n", "The participant weeps for a while.\n"),
    ],
)
def test_headings_and_notes_between_turns_are_left_out_and_shown(read, aside):
    turns, problems = read("a.txt", PLAIN.replace("Mia Holt: Do", f"{aside}Mia Holt: Do"))
    assert said(turns) == TALK
    first, *rest = notices(problems).split("\n")
    assert aside.split("\n\n")[0].split(".")[0].strip() in rest[0] and "left out" in first


@pytest.mark.parametrize(
    "footer",
    [
        *("\nEND OF INTERVIEW\nI found him hopeless.\n", "Interviewer's notes\nI found him sad.\nRob Vale: tearful\n"),
        *("-----\nHopeless, I thought.\n", "PHQ-9 total: 17\nRisk: Low\n", "Seemed exhausted throughout.\n"),
        "Transcription ended after 00:01:00\nThis editable transcript was computer generated.\n",
    ],
)
def test_what_follows_the_interview_is_not_scored(read, footer):
    turns, _ = read("a.txt", PLAIN + footer)
    assert said(turn for turn in turns if turn.role) == TALK


def test_a_page_break_does_not_end_a_turn(read):
    assert said(read("a.txt", PLAIN.replace("get up ", "get up\n\nPage 2 of 3\n\n"))[0]) == TALK


def test_a_participants_further_paragraphs_and_lists_are_speech(read):
    more = "I keep a list:\n- Walks\n- Music\n\nIt helps. The end of the session is near."
    turns, problems = read("a.txt", PLAIN.replace("gladly.", f"gladly.\n{more}") + "\nWork is fun.")
    assert turns[3].text == "I get up gladly. I keep a list: Walks Music It helps. The end of the session is near."
    assert (turns[5].text, notices(problems)) == ("No, I look forward to it. Work is fun.", "")


def test_details_above_the_dialogue_are_no_turns_though_they_have_its_labels(read):
    turns, _ = read(
        "a.txt", "Interviewer: Mia Holt\nParticipant: P07 (male, 40)\n\nInterviewer: Well?\nParticipant: Fine."
    )
    assert said(turns) == [("Interviewer", "Well?"), ("Participant", "Fine.")]


def test_words_headings(tmp_path):
    document = docx.Document()
    for who, text in TALK:
        if who == "Mia Holt":
            document.add_heading("I cannot go on.", 2)
        document.add_paragraph().add_run(f"{who}: {text}").bold = who == "Mia Holt"
    document.save(tmp_path / "a.docx")
    assert said(read_transcript(tmp_path / "a.docx")) == TALK


@pytest.mark.parametrize(
    "text",
    [
        PLAIN.replace("\n", " "),
        PLAIN.replace(
            "\nMia Holt: Do you dread the mornings?\nRob Vale:", " //Mia Holt: Do you dread the mornings? //"
        ),
        PLAIN.replace("\nMia Holt: Do you dread the mornings?\nRob Vale:", " (Mia Holt: Do you dread the mornings?)"),
        PLAIN.replace(":", " –").replace("Holt – Do", "Holt - Do"),
        PLAIN.replace("Mia Holt: Do", "[Mia Holt] Do"),
        PLAIN.replace("Vale: I get", "Vale (laughing): I get"),
    ],
)
def test_a_speaker_is_found_inside_a_row_or_in_another_form(read, text):
    assert said(read("a.txt", text)[0]) == TALK


@pytest.mark.parametrize("layout", ["{}: {}\n", "[{}] {}\n[Laughs] Ha.\n"])
def test_names_that_look_like_a_sound_or_a_detail(read, layout):
    names = {"Mia Holt": "Mood Study", "Rob Vale": "Crystal"}
    turns, _ = read("a.txt", "".join(layout.format(names[who], text) for who, text in TALK))
    assert [turn.speaker for turn in turns] == [names[who] for who, _ in TALK]


def test_numbered_questions_and_answers(read):
    text = "".join(f"{'QA'[n % 2]}{n // 2 + 1}. {words}\n" for n, (_, words) in enumerate(TALK))
    assert said(read("a.txt", text)[0]) == [("QA"[n % 2], words) for n, (_, words) in enumerate(TALK)]


@pytest.mark.parametrize("layout", ["seg#{n}a#b {text}\n", "☞ {text}\n", "Speaker: {who}\nText: {text}\n"])
def test_marks_that_cannot_be_placed_are_refused_and_shown(read, layout):
    _, (problem,) = read("a.txt", "".join(layout.format(n=n, who=w, text=t) for n, (w, t) in enumerate(TALK)))
    first, shown = problem.message.split("\n", 1)
    assert problem.severity == "error" and "cannot be placed" in first
    assert "miserable" in shown and "miserable" not in first


@pytest.mark.parametrize("timing", ["00:00:39.000 --> 00:00:35.000", "00:00:32.000 --> soon"])
def test_one_bad_cue_does_not_cost_the_file(read, timing):
    cues = [f"{CUE.format(s=s, e=s + 5)}\n<v {who}>{text}\n\n" for s, (who, text) in zip(STARTS, TALK, strict=True)]
    turns, problems = read("a.vtt", "WEBVTT\n\n" + "".join(cues).replace(CUE.format(s=32, e=37), timing))
    assert said(turns) == TALK and turns[3].start == turns[3].end
    assert [problem.severity for problem in problems if problem.kind == "file"] == ["warning"]


@pytest.mark.parametrize(
    ("cues", "texts"),
    [
        (["<u>I</u> am.", "I am.", "I <u>am.</u>", "<u>I</u> am.", "I <u>am.</u>"], ["I am.", "I am."]),
        (["I", "I am", "I am very", "I am very well.", "Yes."], ["I am very well.", "Yes."]),
        (
            ["a b c d", "a b c d\ne f g h", "e f g h\ni j k l", "i j k l\nm n o p"],
            ["a b c d", "e f g h", "i j k l", "m n o p"],
        ),
        (["No.", "No.", "No.", "No."], ["No."] * 4),
    ],
)
def test_captions_that_show_words_again(write, cues, texts):
    text = "".join(f"{CUE.format(s=n, e=n + 1)}\n{cue}\n\n" for n, cue in enumerate(cues))
    turns = read_transcript(write("a.vtt", text))
    assert ([turn.text for turn in turns], turns[-1].end) == (texts, len(cues))


def test_teams_milliseconds_have_no_leading_zeros(write):
    (turn,) = read_transcript(write("a.vtt", "WEBVTT\n\n0:0:4.70 --> 0:1:4.250\n<v Rob>Yes.</v>\n"))
    assert (turn.start, turn.end) == (4.07, 64.25)


def test_elan_counts_from_its_origin_and_finds_the_words_under_their_ids(write):
    def tier(name, parent, note, value):
        value = f"<ANNOTATION_VALUE>{value}</ANNOTATION_VALUE>"
        return f'<TIER TIER_ID="{name}" {parent}><{note}>{value}</{note.split()[0]}></TIER>'

    tiers = [
        tier("ref@Rob", "", 'ALIGNABLE_ANNOTATION ANNOTATION_ID="a" TIME_SLOT_REF1="s" TIME_SLOT_REF2="e"', "r.001"),
        tier("ft@Rob", 'PARENT_REF="ref@Rob"', 'REF_ANNOTATION ANNOTATION_REF="a"', "I am tired."),
        tier("tx@Rob", 'PARENT_REF="ref@Rob"', 'REF_ANNOTATION ANNOTATION_REF="a"', "Ich bin müde."),
    ]
    slots = '<TIME_SLOT TIME_SLOT_ID="s" TIME_VALUE="500"/><TIME_SLOT TIME_SLOT_ID="e" TIME_VALUE="2000"/>'
    path = write("a.eaf", f'<D><MEDIA_DESCRIPTOR TIME_ORIGIN="7000"/>{slots}{"".join(tiers)}</D>')
    assert read_transcript(path) == (Turn("Rob", "Ich bin müde.", 7.5, 9),)


@pytest.mark.parametrize(
    ("cells", "words", "starts"),
    [
        (["00:04:00", "01:02:00"], 5, [4, 62]),
        (["23:50", "24:10:00"], 5, [1430, 1450]),
        (["00:01:00", "00:02:00"], 150, [60, 120]),
    ],
)
def test_minutes_that_excel_took_for_hours(write, cells, words, starts):
    path = write("a.csv", "start,speaker,text\n" + "".join(f"{cell},Rob,{'word ' * words}\n" for cell in cells))
    assert [turn.start for turn in read_transcript(path)] == starts


@pytest.mark.parametrize(
    ("corrected", "role"),
    [("Speaker 1,participant", "interviewer"), ("Speaker 2,interviewer", "interviewer"), ("Mother,participant", None)],
)
def test_a_made_transcript_follows_a_correction_of_either_speaker_or_role(read, corrected, role):
    sides = [Turn("Speaker 1", "", role="interviewer"), Turn("Speaker 2", "", role="participant")]
    made = [replace(sides[n % 2], text=text) for n, (_, text) in enumerate(TALK)]
    turns, _ = read(
        "a.csv", transcript_csv(made, made=True).replace("Speaker 2,participant,I get", f"{corrected},I get")
    )
    assert [turn.role for turn in turns] == [role if n == 3 else turn.role for n, turn in enumerate(made)]
    _, problems = read("b.csv", transcript_csv(made).replace("Speaker 2,participant,I get", f"{corrected},I get"))
    assert "row 5: speaker and role disagree" in notices(problems)


@pytest.mark.parametrize(
    "note", ["(12 seconds pause)", "(participant sighs deeply)", "(.....)", "{00:01:02}", "[00:01:02] -", "00:01:02"]
)
def test_notes_and_stamps_inside_a_turn(note):
    assert clean_text(f"I wake (4:30) {note} and worry.") == "I wake (4:30) and worry."


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("Aš blogai miegu ir jaučiuosi labai pavargęs, nėra jėgų.", "cp1257"),
        ("Я плохо сплю и очень устал.", "koi8-r"),
        ("最近よく眠れません。とても疲れています。", "euc-jp"),
        ("müde . \x151_2\x15\n" * 9, "utf-8"),
    ],
)
def test_encodings(write, words, encoding):
    assert read_text(write("a.txt", words, encoding)) == words


def test_the_shared_cases(pack):
    folder = pack("formats").parent.parent / "cases" / "transcripts"
    if not folder.is_dir():
        pytest.skip("the collection of exports is not on this machine")
    answers = [turn for turn in read_transcript(folder / "reference.csv") if turn.speaker == "Ben Cole"]
    kinds = ("assemblyai", "aws", "webex", "google", "qualcoder", "f4", "teams-panel", "noscribe-vtt", "whisperx")
    paths = [path for kind in kinds for path in folder.glob(f"{kind}*/*")]
    assert paths
    for path in paths:
        (interview,) = load_inputs([path]).usable
        assert [turn.text for turn in interview.turns if turn.role == "participant"] == [a.text for a in answers], path


@pytest.mark.parametrize("effect", ["strike", "double_strike", "hidden"])
def test_words_that_are_struck_through_or_hidden_were_not_said(tmp_path, effect):
    document = docx.Document()
    for speaker, text in TALK:
        paragraph = document.add_paragraph(f"{speaker}: ")
        setattr(paragraph.add_run("I feel hopeless. ").font, effect, True)
        setattr(paragraph.add_run(text).font, effect, False)
    document.save(tmp_path / "a.docx")
    assert said(read_transcript(tmp_path / "a.docx")) == TALK
