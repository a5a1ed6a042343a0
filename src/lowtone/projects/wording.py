"""The library's messages for someone who has no command line: the cause stays, and the remedy becomes the page's."""

import re
from collections.abc import Iterable, Mapping

from lowtone.study.problem import Kind

_FOR_A_TERMINAL = re.compile(r"(?<![\w-])--[a-z][a-z-]+|`lowtone\b|\bLOWTONE_")
_OPTION = re.compile(r"--[a-z][a-z-]+|(?<=`)lowtone [a-z]+")
_SENTENCE = re.compile(r"(?<=[.?])\s+(?=[A-Z`-])")
_FILE_ADVICE = re.compile(r"\n +The transcript is .*can be corrected\.")
_MANIFEST_ROW = re.compile(r"(?:[A-Za-z]:)?[/\\][^\n]*?[/\\]manifest\.csv(?:, row \d+)?: ")

_MATCHING = "Under Matches, "
_SPEAKERS = "Open the transcript, and say who the participant is."
# By a problem's kind or, failing that, by the option or command that the library's own remedy names.
REMEDIES = {
    **dict.fromkeys(("--id", "--subject", "--visit"), _MATCHING + "say which column of the sheet is which."),
    **dict.fromkeys(("--days", "--only", "--ignore"), _MATCHING + "say where each file belongs."),
    "--same-visit": _MATCHING + "say which visit is which, or where each file belongs.",
    "--join": _MATCHING + "choose the right file, or say that they are parts of one interview.",
    "--items-from": _MATCHING + "say which number the lowest answer has.",
    "--scores": "Add the sheet under Files.",
    "--participant": _SPEAKERS,
    "--interviewer": _SPEAKERS,
    "--encoding": "Save the file as UTF-8, and bring it again.",
    "--scale": "Under Score, name the scale in the form for training.",
    "--column": "Choose the sheet's column in the form.",
    "--baseline": "The form lets you name another.",
    "--split": "Choose other people in the form, or add their scores to the sheet.",
    "--unseen-only": "In the form, choose the people whom the model has not learned from.",
    "lowtone fetch": "Connect this computer to the internet and try again; only the model is fetched.",
    "lowtone predict": "Interviews and Passages to read show them.",
    "lowtone export": "The tables under Export have the details.",
    "roles": _SPEAKERS,
    "roles-inferred": "Open the transcript to check them.",
    "mismatch": _MATCHING + "choose the right files.",
}


def plain(message: str, kind: Kind = "other", remedies: Mapping[str, str] = REMEDIES) -> str:
    """Indented lines quote the user's files, and stay as they are."""
    lines = []
    for line in _MANIFEST_ROW.sub("", _FILE_ADVICE.sub("", message)).split("\n"):
        if not line.startswith(" ") and _FOR_A_TERMINAL.search(line):
            line = _reworded(line, remedies.get(kind), remedies)
        lines.append(line)
    return "\n".join(lines)


def in_page_words(sentences: Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(None, map(plain, sentences)))


def _reworded(line: str, remedy: str | None, remedies: Mapping[str, str]) -> str:
    kept = []
    for number, sentence in enumerate(_SENTENCE.split(line)):
        if found := _FOR_A_TERMINAL.search(sentence):
            # A first sentence gives the cause, and may go on to a remedy.
            cause = re.match(r"(.*)(?:[;,(]| for| that)", sentence[: found.start()]) if number == 0 else None
            kept += [f"{cause[1].rstrip()}."] if cause else []
        else:
            kept.append(sentence)
    remedy = remedy or next((remedies[name] for name in _OPTION.findall(line) if name in remedies), "")
    return " ".join([*kept, remedy]).strip()
