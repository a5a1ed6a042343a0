"""What stands in a transcript and was never said: details of the interview, headings, notes and a service's remarks."""

import re

from lowtone.readers.roles.names import is_companion

_WHOSE = r"(?:[\w'’/-]{1,20} ){0,3}"
_NOTES = (
    rf"{_WHOSE}(?:notes?|fieldnotes|comments?|observations?|impressions?|reflections?|memos?|summary|remarks?|"
    r"action items|next steps|notiz(?:en)?|anmerkung(?:en)?|postskript(?:um)?|notas?|observaciones|remarques?)|"
    r"n\.?b\.?|备注|笔记|หมายเหตุ"
)
_SECTION = (
    r"(?:section|part|module|topic|theme|block|chapter|item|domain|appendix|teil|abschnitt|thema|parte|sección|partie)"
)
_DETAILS = (
    rf"{_WHOSE}(?:date|time|duration|length|location|place|title|study|project|file|filename|name|id|code|number|"
    r"transcript|transcriber|by|speakers|keywords|participants|attendees|present|age|gender|sex|language|site|visit|"
    r"session|recording|recorded|audio|source|status|version|diagnosis|setting|datum|dauer|ort|fecha)"
)
_NOTE_LABEL = re.compile(rf"(?:{_NOTES})(?: \(.{{1,40}}\))?", re.IGNORECASE)
_STAFF = re.compile(r"interview|transcriber|researcher|clinician|rater|field|notes$", re.IGNORECASE)
_ASIDE_LABEL = re.compile(rf"{_NOTES}|{_DETAILS}|{_SECTION}(?: \w{{1,5}})?", re.IGNORECASE)
_NUMBERED_HEADING = re.compile(
    rf"(?i:{_SECTION})(?::| (?:\d+[a-z]?|[IVX]+|[A-Z]|(?i:one|two|three|four|five|six))(?:$|[.:)]| [-–—(A-Z]))"
)
_DECORATED = re.compile(
    r"#{1,6} .*|([-=*_~#—])\1+ ?\w.* ?\1{2,}|\([^()]*(?:\([^()]*\)[^()]*)*\)|\[[^\[\]]*\]|\{[^{}]*\}"
)
_END = re.compile(
    r"\W*(?:end(?: of (?:\w+ ){0,3}(?:interview|transcript(?:ion)?|recording|audio|file|session|call|tape|meeting))|"
    r"(?:the )?(?:interview|transcript(?:ion)?|recording|audio|meeting(?= ended after)) "
    r"(?:end(?:s|ed)|stop(?:s|ped)|concluded)|(?-i:END|THE END)|"
    r"ende des interviews|fin de l(?:a entrevista|'entretien))"
    r"(?: (?:at|after|here))?[\W\d]*(?:[ap]m\W*)?",
    re.IGNORECASE,
)
_FURNITURE = re.compile(
    r"```\w*|[-=_*~#—|:+ \t]{3,}|[-–—]|.{1,60} (?:started|stopped) transcription|Transcribed by https://otter\.ai|"
    r".{1,60} (?:joined|left) the (?:meeting|call|conversation)\.?|"
    r"(?:.{0,80}[ \t\W])?(?:page|seite|página) \d+ ?(?:of|von|de|/) ?\d+(?:\W.{0,80})?|\W*(?:page|seite|página) \d+\W*|"
    r"[^:]{1,80}(?:\t| [-–|] )(?:page|seite|página) \d+|[-–] ?\d+ ?[-–]",
    re.IGNORECASE,
)
_ABOUT_THE_RECORD = re.compile(
    r"\b(?:transcri\w+|transkri\w+|copyright|confidential|all rights reserved|(?:audio|video) file|"
    r"(?:generated|exported|created|produced|powered|downloaded) (?:by|with|from|using))\b|©|https?://|www\.|"
    r"^\W*(?:the )?(?:participant|patient|interviewee|respondent|client|interviewer|interview|recording|pt)\b",
    re.IGNORECASE,
)
_FIRST_PERSON = re.compile(
    r"\bI\b|(?i:\b(?:i['’]m|me|my|we|you|ich|mich|mir|je|j['’]\w+|moi|yo|mi|ik|я)\b)|我|私|ผม|ฉัน"
)
_SPOKEN = re.compile(
    r"^(?:\w|so|and|but|because|well|yeah|yes|no|not|ok|okay|oh|just|like|maybe|it|he|she|they)\b(?![.)])|"
    r"\b(?:u[mh]+|erm?|m+h?m+|(?:it|that|there)['’]s)\b|n['’]t\b",
    re.IGNORECASE,
)
# How a typist tells what happened in the room.
_STAGE_DIRECTION = re.compile(
    r"\W*(?:(?:s?he|they|both|[A-Z]{0,3}\d{1,4}) (?:\w+ly |both |is |was )?"
    r"(?:(?:look|seem|appear|sound|laugh|sigh|nod|shrug|smile|pause|sob|weep|wipe|shake|point|gesture)(?:s|e?d)\b|"
    r"cries|crying|tearful|(?:started|began|became) (?:to cry|crying|tearful|upset|distressed))|"
    r"\w+ (?:starts|begins|becomes) (?:to cry|crying|tearful|upset|distressed)|"
    r".{0,100} (?:has been|was|is) (?:removed|omitted|redacted)(?: here| for \w+)?\.?$|"
    r"(?:the |a )?(?:(?:tele)?phone|doorbell|alarm) (?:rings|ringing)|knock (?:on|at)|"
    r"(?:\w+ ){1,3}(?:enters|leaves) the room|(?:long|short|brief) (?:pause|silence|break)\b|"
    r"(?:tape|side|disc|track) \w{1,3} (?:ends|begins|starts)|(?:the )?(?:recorder|connection) |(?-i:N\.?B)\b)",
    re.IGNORECASE,
)
_NAMES_A_ROLE = re.compile(r"\bthe (?:participant|interviewee|respondent)\b", re.IGNORECASE)
_CHATTY = re.compile(r"\b(?:though|really|actually|anyway|like|u[mh]+|erm?)\b|n['’]t\b", re.IGNORECASE)
_DESCRIBES_PERSON = re.compile(r"\b(?:(?:fe)?male|(?:wo)?man|aged?|years?.old|diagnos\w+)\b", re.IGNORECASE)
_NOTA_BENE = re.compile(r"[*_]{0,2}N\.?B\.?[,;!]? (\S)")
HASHTAG = re.compile(r"(?<!\S)#[^\W\d][\w/-]+")
# `Her husband (from the kitchen)`, `Female voice` or `Man in the corridor`. A participant may well hear "the voice".
_BYSTANDER = re.compile(
    r"(?!the voice)(?:(?:her|his|their|the|an?|another|other|second|third|young|(?:old|young)er|(?:fe)?male|"
    r"unknown|unidentified|\w+['’]s) ){0,3}(\w+)(?: (?:in|from|at|on) the \w+| in background)?(?: ?\([^()]*\))?",
    re.IGNORECASE,
)
_PEOPLE = {"voice", "speaker", "man", "woman", "child", "boy", "girl", "visitor", "neighbour", "neighbor", "nurse"}
_KEY_ENTRY = re.compile(
    r"(?:(?:shown|typed|written) )?(?:in )?(?:(?:bold|italics?)(?: ?(?:text|type|font|face|print))?|"
    r"(?:plain|normal|regular|standard|roman|(?:non|not)[- ]bold|black|blue|red|green) (?:text|type|font|print))\.?|"
    r"(?:the )?(?:interviewer|interviewee|participant|respondent)",
    re.IGNORECASE,
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE = re.compile(
    rf"(?:[a-z]{{3,6}}day,? )?(?:\d\d?[a-z]{{0,2}} {_MONTH}|{_MONTH} \d\d?[a-z]{{0,2}}|\d\d?[/.]\d\d?(?=[/.]))"
    r"(?:,?[ /.]\d{2,4})?|\d{4}-\d\d-\d\d",
    re.IGNORECASE,
)
_LONGEST_HEADING = 12  # words


def is_furniture(text: str) -> bool:
    """Rules, page numbers and the like, which may stand in the middle of a sentence."""
    return len(text) < 200 and bool(_FURNITURE.fullmatch(text))


def is_aside_label(label: str) -> bool:
    """`Date`, `Section 2` or `Interviewer's notes`."""
    return bool(_ASIDE_LABEL.fullmatch(label))


def opens_notes(text: str, *, by_staff: bool) -> bool:
    """`Field notes` or `Note: ...`. In a text with no names, a summary may be the participant's: ask `by_staff`."""
    label = re.split(":| [-–—] ", text[:100])[0].strip(" #*_-=[]()")
    is_label = _NOTE_LABEL.fullmatch(label) and not label[0].islower() and not is_personal(label.removeprefix("My"))
    return bool(is_label and (not by_staff or _STAFF.match(label)))


def ends_interview(text: str) -> bool:
    return len(text) < 100 and bool(_END.fullmatch(text))


def is_marked_heading(text: str) -> bool:
    """By its number or its decoration. A whole line in brackets is a remark of the same kind."""
    is_numbered = _NUMBERED_HEADING.match(text.lstrip("*_")) and len(text.split()) <= 2 * _LONGEST_HEADING
    goes_on = re.match(r"\((?:and|but|or|because) ", text) and is_personal(text)  # `(and I mean it)`
    return bool(is_numbered or (len(text) < 500 and _DECORATED.fullmatch(text) and not goes_on))


def looks_like_heading(text: str) -> bool:
    """Short, capitalised and no sentence."""
    is_short = len(text.split()) <= _LONGEST_HEADING and len(text) < 100
    is_numbered = re.match(r"(?:\d+(?:\.\d+)*|[IVX]+|[A-Z])[.)] [A-Z]", text)
    is_set_apart = is_numbered or (text.isupper() and len(text) > 8)
    is_phrase = not ends_sentence(text) and text[-1] not in ",-–—" and (text[0].isupper() or text[0] in "§◆■►")
    return (
        is_short
        and bool(is_set_apart or is_phrase)
        and bool(is_numbered or not (is_personal(text) or _SPOKEN.search(text)))
    )


def is_about_the_record(text: str) -> bool:
    """A sentence on the transcript or on those in it, in which nobody speaks of themselves."""
    is_about_it = len(text) < 400 and _ABOUT_THE_RECORD.search(text) and not is_personal(text)
    return bool(is_about_it or re.match(r"I\b.{0,60} certify\b", text))


def is_stage_direction(text: str) -> bool:
    """`She starts to cry.` or `Phone rings.`"""
    if len(text) > 300 or _CHATTY.search(text):
        return False
    return bool(_NAMES_A_ROLE.search(text) or (_STAGE_DIRECTION.match(text) and not is_personal(text)))


def is_nota_bene(text: str, *, in_sentence: bool) -> bool:
    """`NB Client seems low.`, but not `NB people like me`."""
    match = _NOTA_BENE.match(text)
    return bool(match and (match[1].isupper() or not (in_sentence or is_personal(text))))


def is_hashtags(text: str) -> bool:
    """`#hopelessness #sleep`, and nothing else."""
    return text.startswith("#") and not HASHTAG.sub("", text).strip(" \t,;")


def is_bystander(label: str) -> bool:
    """Someone whom the typist describes, for want of a name."""
    match = _BYSTANDER.fullmatch(label)
    return bool(match and label[0].isupper() and (is_companion(match[1]) or match[1].lower() in _PEOPLE))


def is_key_entry(text: str) -> bool:
    """What a key says of a speaker's label: `plain text`, or `the interviewer`."""
    return bool(_KEY_ENTRY.fullmatch(text))


def describes_person(text: str) -> bool:
    """`Female, 54, diagnosed in 2019.`"""
    return bool(_DESCRIBES_PERSON.search(text)) and not is_personal(text)


def is_date(text: str) -> bool:
    return bool(_DATE.fullmatch(text))


def is_personal(text: str) -> bool:
    return bool(_FIRST_PERSON.search(text))


def ends_sentence(text: str) -> bool:
    return text.rstrip("\"”’'*_ ")[-1:] in tuple(".?!…。？！؟])）")
