"""Speaker names that say what the speaker's role is."""

import re
from functools import lru_cache

from lowtone.readers.options import speaker_key
from lowtone.study import Role

_PARTICIPANT = """participant interviewee respondent patient client subject informant volunteer par pat pt resp answer
response antwort réponse respuesta resposta risposta antwoord ответ 語り手
teilnehmer teilnehmerin proband probandin befragte befragter patientin klient klientin interviewte interviewter
participante patiente paciente entrevistado entrevistada cliente enquêté enquêtée interviewé interviewée
partecipante paziente intervistato intervistata deelnemer patiënt cliënt geïnterviewde deltagare deltager
uczestnik pacjent pacjentka участник пациент респондент katılımcı hasta
受访者 受訪者 被访者 被试 患者 病人 来访者 参与者 参加者 答 回答者 被験者 참가자 환자 내담자
ผู้เข้าร่วม ผู้ป่วย คนไข้ ผู้ให้สัมภาษณ์ ผู้ถูกสัมภาษณ์ المريض المشارك"""
_INTERVIEWER = """interviewer researcher investigator examiner experimenter moderator facilitator assessor rater
therapist clinician doctor physician psychologist psychiatrist counsellor counselor nurse ellie inv int question q
frage pregunta pergunta domanda vraag вопрос 聞き手
interviewerin therapeut therapeutin arzt ärztin versuchsleiter versuchsleiterin forscher forscherin
entrevistador entrevistadora terapeuta médico médica investigador investigadora psicólogo psicóloga
intervieweur enquêteur enquêtrice thérapeute médecin chercheur intervistatore intervistatrice medico
onderzoeker arts intervjuare badacz lekarz интервьюер врач терапевт görüşmeci doktor
访谈者 訪談者 采访者 访谈员 主试 医生 醫生 咨询师 研究者 问 問 面接者 医師 면접자 의사 상담자
ผู้สัมภาษณ์ แพทย์ หมอ นักจิตวิทยา ผู้วิจัย الطبيب المحاور"""
_ROLES: dict[str, Role] = {speaker_key(name): "participant" for name in _PARTICIPANT.split()}
_ROLES |= {speaker_key(name): "interviewer" for name in _INTERVIEWER.split()}
# These are also first names, or a participant's job, so they count only where nothing speaks against them.
DOUBTFUL_NAMES = {"q", "pat", "ellie", "nurse", "hasta", "arts", "informant"}
_COMPANION = re.compile(
    r"\b(?:informant|mother|father|mum|mom|dad|parent|wife|husband|spouse|partner|son|daughter|sister|brother|friend|"
    r"relative|carer|caregiver|guardian|interpreter|translator|observer|mutter|vater|madre|padre|mère|père)\b|"
    r"家属|母亲|父亲|ญาติ"
)
_UNKNOWN = re.compile(
    r"(?:speaker[ _])?(?:unknown|unnamed|unidentified|undefined|unbekannt(?:er)?|uu|\?+)"
    r"(?:[ _](?:speaker|sprecher|user))?"
)

# Initials mean something only as a pair: R is the respondent beside I, and the researcher beside P.
_INITIALS = {("i", "p"), ("i", "r"), ("i", "b"), ("i", "s"), ("r", "p"), ("t", "c"), ("t", "p"), ("d", "p")}
# These also stand the other way round: researcher and interviewee, or `pregunta` and `respuesta`.
REVERSIBLE_INITIALS = ({"i", "r"}, {"r", "p"})
_NUMBERED = re.compile(r"(?:[-_ #]+[a-z]{0,2}\d+|\d+|[-_ #]+[a-z])$")
_ANONYMOUS = re.compile(
    r"(?:bold|italic|plain|speaker|spk|spkr|sprecher|person|guest|user|unknown|channel|voice|iphone|ipad|说话人|\w)?"
)


@lru_cache(maxsize=4096)
def role_of_name(name: str) -> Role | None:
    """`Interviewer`, `Participant 07` and `Anna (therapist)` have one; `Patient's mother` has none."""
    if len(name) > 100:
        return None
    roles = {_ROLES.get(_bare(part)) for part in re.split(r"[()（）]| [-–] ", name)} - {None}
    return roles.pop() if len(roles) == 1 else None


def roles_of_initials(speakers: list[str]) -> dict[str, Role]:
    """For two speakers such as `I` and `P`, or `T` and `C`."""
    for interviewer, participant in (speakers, speakers[::-1]) if len(speakers) == 2 else ():
        if (_bare(interviewer), _bare(participant)) in _INITIALS:
            return {interviewer: "interviewer", participant: "participant"}
    return {}


def is_companion(name: str) -> bool:
    """Whether the name says that this is someone who came along, such as `Mother` or `Interpreter`."""
    return bool(_COMPANION.search(speaker_key(name)))


def is_unknown(name: str) -> bool:
    """Whether it is a service's mark for a turn whose speaker it could not tell."""
    return bool(_UNKNOWN.fullmatch(speaker_key(name)))


def is_usual_label(name: str) -> bool:
    """Whether it is a speaker's label even where it stands only once: a role, `Speaker 2` or `Mother`."""
    if re.search(r"[:.?!]$|:|[)）].| [-–] ", name):  # a label with the words after it
        return False
    is_numbered = re.fullmatch(
        r"(?i)(?:speaker|spk|spkr|sprecher|说话人|发言人|s)[-_ ]?(?:\d{1,3}|(?<=[-_ ])[a-z])", name
    )
    return bool(role_of_name(name) or is_numbered or is_unknown(name) or _COMPANION.fullmatch(speaker_key(name)))


def is_code(name: str) -> bool:
    """`P07` or `012`, as a study calls a participant. `S01` is a service's label."""
    return bool(re.fullmatch(r"[a-rt-z]?[-_ ]?\d{2,}", speaker_key(name)))


def is_personal_name(name: str) -> bool:
    """False for a role, and for the labels that transcription services give to everybody."""
    return is_code(name) or not (is_usual_label(name) or _ANONYMOUS.fullmatch(_bare(name)))


def split_role_suffix(stem: str) -> tuple[str, str]:
    """`07_doctor` as `07` and `doctor`; any other stem whole, with an empty name."""
    parts = re.fullmatch(r"(.+)[-_ .]([^\W\d_]{4,})", stem)
    return (parts[1], parts[2]) if parts and role_of_name(parts[2]) else (stem, "")


def _bare(name: str) -> str:
    """Without the number or letter that tells one speaker of a kind from the next."""
    return _NUMBERED.sub("", speaker_key(name[:100]).strip("*[] "))
