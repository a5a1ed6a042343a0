"""Invented interviews in plain sentences: mostly small talk, with some talk of symptoms, and few repeats."""

import random
import re

from lowtone.study import Role, Turn

# Each {name} is replaced by one of that name's choices, until none is left.
_CHOICES = {
    "question": "Do you ever {do}?|What did you make of {place}?|How did you get {thing}?|Did {person} {do} {when}?"
    "|Tell me about {thing}.|Is {place} {quality}?|So {person} {did}?|{nod}|{nod}",
    "nod": "Mm-hm.|Right.|I see.|Okay.|Oh, really?|Go on.|Yes, of course.",
    "answer": "{start}{fact}.|{start}{fact}.|{start}{fact}.|{start}{fact}, {link} {fact}.|{start}{short}.",
    "start": "|||well, |um, |yeah, |you know, |I think |oh, |actually, |no, |I mean, ",
    "link": "and|but|so|because|and then|although",
    "short": "{when}|just {thing}|at {place}|with {person}|rather {quality}",
    "fact": "{person} {did} {when}|I {did}|we {did} {when}|{thing} is {quality}|I used to {do}|{place} was {quality}"
    "|{person} wants to {do}|we usually {do}|I {did} with {person}",
    "do": "go to {place}|borrow {thing}|work near {place}|talk about {thing}|drive past {place}|look after {thing}"
    "|meet at {place}|cook for {person}|write to {person}",
    "did": "bought {thing}|painted {thing}|walked to {place}|sold {thing}|mended {thing}|visited {place}"
    "|read about {place}|rang {person}|parked by {place}|found {thing}|cycled to {place}",
    "person": "my sister|my brother|our neighbour|a colleague|my aunt|the landlord|my cousin|an old friend|my niece"
    "|the plumber|my father|her husband|our teacher|my daughter",
    "thing": "the bicycle|the piano|that old van|the kitchen table|a camera|the garden shed|a tent|the dishwasher"
    "|the boat|a sewing machine|the fence|a radio|the bookcase|a telescope|the greenhouse|a guitar",
    "place": "the market|the coast|the library|the station|that new cafe|the museum|the harbour|the allotments"
    "|the old mill|the stadium|the college|the town hall|the cinema|the lake",
    "when": "on Saturday|last spring|years ago|after work|in June|yesterday|at Easter|this morning|twice|before lunch",
    "quality": "expensive|crowded|quite old|far too big|lovely|cheap|hard to find|smaller now|popular|noisy|famous",
    "enquiry": "How have you been feeling{lately}?|How have you been sleeping{lately}?|And your energy{lately}?"
    "|Has anything troubled you{lately}?|How have things been{lately}?",
    "lately": "| lately| this week| since we last spoke| these past two weeks",
    "report": "{start}{symptom} {often}.|{start}{symptom} {often}, and {symptom}.",
    "symptom": "I feel low|I lie awake|I'm worn out|I can't concentrate|I skip meals|I feel like a failure"
    "|I don't enjoy anything|I worry a lot|I sleep well|I feel cheerful|I have plenty of energy|I get tearful",
    "often": "most days|now and then|nearly every day|these days|at the moment|lately|some days|all the time",
}
_SYMPTOM_SHARE = 0.06  # of the questions
_WORDS_A_SECOND = 2.8


def invented_turns(rows: int, seed: int = 0) -> list[Turn]:
    """With times, and about seven words a row, so that 1,400 rows last an hour."""
    chance = random.Random(seed)

    def expand(name: str) -> str:
        return re.sub(r"{(\w+)}", lambda slot: expand(slot[1]), chance.choice(_CHOICES[name].split("|")))

    lines: list[tuple[str, str]] = []
    while len(lines) < rows:
        question, answer = ("enquiry", "report") if chance.random() < _SYMPTOM_SHARE else ("question", "answer")
        lines.append(("Interviewer", expand(question)))
        lines += [("Participant", expand(answer)) for _ in range(chance.choice((1, 1, 2)))]
    turns, now = [], 0.0
    for speaker, text in lines[:rows]:
        start, now = now, round(now + len(text.split()) / _WORDS_A_SECOND, 2)
        role: Role = "participant" if speaker == "Participant" else "interviewer"
        turns.append(Turn(speaker, text[0].upper() + text[1:], start, now, role))
    return turns
