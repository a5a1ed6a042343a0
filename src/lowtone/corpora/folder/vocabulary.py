"""The words of files' names that lowtone knows, other than those for visits."""

import re

from lowtone.readers.files import MEDIA_SUFFIXES, TRANSCRIPT_SUFFIXES
from lowtone.readers.names.tokens import Token


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# The number after one of these is a person's.
PERSON = _words("""participant subject subj sub patient person respondent interviewee client case id pid p pt pp
teilnehmer teilnehmerin proband probandin vp participante paciente deelnemer""")

# What form an interview is saved in. Files that differ only in these are versions of one another.
FORM = _words("""audio video sound recording transcript transcription text interview zoom meeting media caption subtitle
timestamp maxqda nvivo aufnahme transkript enregistrement entretien entrevista grabación transcripción intervista opname
gespräch gespraech transkription abschrift gravação transcrição registrazione trascrizione gesprek intervju wywiad
интервью インタビュー 인터뷰 录音 访谈 转录 録音 녹음""") | {
    suffix[1:] for suffix in (*MEDIA_SUFFIXES, *TRANSCRIPT_SUFFIXES)
}

# A `v2` after one of these counts the file's versions.
REVISIONS = _words(
    "final draft corrected checked reviewed edited edit revised clean cleaned korrigiert corrigé corregido"
)

# What was done to a file, where it lies, and the small words between. None says whose it is or of when.
_HARMLESS = REVISIONS | _words("""verified proofread raw original
orig copy backup converted compressed trimmed cut merged combined full complete completed done anonymised
anonymized anon deidentified de identified pseudonymised pseudonymized redacted verbatim auto automatic manual
transcribed denoised normalised normalized mono stereo hz khz export exported output download upload closed saved
anonymisiert kopie copie copia teams webex skype meet otter ai whisper whisperx noscribe
atrain file folder data dataset study trial project research clinical visit session ses rec call no nr number code
minus with of the and for from on at by mit von avec con""")

# Somebody else, or an occasion that is not the study's. Only the user can say that such a file is the interview.
NOT_THE_INTERVIEW = _words("""mother mum mom father dad parent child son daughter sister brother sibling twin wife
husband spouse partner couple family relative friend carer caregiver guardian informant proxy collateral teacher
families grandmother grandfather grandparent boyfriend girlfriend keyworker
mutter mütter vater väter eltern angehörige angehoerige ehefrau ehemann partnerin bezugsperson
mère père conjoint conjointe aidant proche famille madre padre esposa esposo pareja familiar familiares cuidador
cuidadora cuidadores mãe genitori moglie marito familiari moeder vader ouder naasten mantelzorger anhörig anhöriga
мать отец родители 母亲 父亲 家属 家长 家族 보호자
pilot practice mock dummy excluded withdrawn wrong repeat redo second third later""")

# A recorder's own name for its files, whose number counts recordings.
RECORDERS = _words("zoom img vid mvi dsc mov tascam track voice memo new neue")
# The whole of such a name, as `spelling` gives it without a date.
RECORDERS_NAME = re.compile(
    r"(?:zoom|img|vid|mvi|dsc|mov|tascam|voice|rec|ds|ws|dm|vn|ste)\d{3,6}(?:lr|tr\d)?"
    r"|(?:newrecording|neueaufnahme|voicememo)\d*|whatsapp(?:audio|video|ptt)"
)


def is_among(word: str, words: frozenset[str]) -> bool:
    return word in words or word.removesuffix("s") in words


def is_harmless(token: Token) -> bool:
    return any(is_among(token.text, words) for words in (FORM, PERSON, _HARMLESS))
