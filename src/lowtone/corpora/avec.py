"""AVEC 2013 and 2014: German recordings of one person each, with BDI-II scores and no transcripts.

`203_1` is the first recording of person 203. 2014 holds two clips of each recording, which share its label. The
official splits of both years share people.
"""

import re
from pathlib import Path

from lowtone.corpora.corpus import ALONE, SPLIT_NAMES, Corpus, lone_number
from lowtone.corpora.delivery import MEDIA, Delivery
from lowtone.errors import InputError
from lowtone.study import Interview, Split

_LABEL = r"(\d{3}_\d+)_Depression\.csv"
_SOUND = rf"(\d{{3}}_\d+)(?:_cut)?(?:_audio)?{MEDIA}"
_VIDEO = rf"(\d{{3}}_\d+)(?:_cut)?_(?:combined|video){MEDIA}"
_CLIP = rf"(\d{{3}}_\d+)_(Northwind|Freeform)(?:_video|_audio)?{MEDIA}"
_SPLIT_WORD = re.compile(r"(?<![a-z])(train|dev|test)(?:ing|el|elop|elopment)?(?:set)?(?![a-z])", re.IGNORECASE)


def read_2013(delivery: Delivery) -> list[Interview]:
    return _interviews(delivery, delivery.find(_VIDEO) | delivery.find(_SOUND))


def read_2014(delivery: Delivery) -> list[Interview]:
    return _interviews(delivery, delivery.find(_CLIP))


def _interviews(delivery: Delivery, recordings: dict[str, Path]) -> list[Interview]:
    labels = delivery.find(_LABEL)
    interviews = []
    for name, audio in recordings.items():
        person, visit, *task = name.split("_")
        label = labels.get(f"{person}_{visit}")
        with delivery.refusing(name):
            columns = {"bdi2": f"{lone_number(label):g}" if label else ""}
            columns |= {"task": task[0].lower()} if task else {}
            split = _official_split(delivery, [audio, label] if label else [audio])
            interviews.append(Interview(name, person, ALONE, (audio,), split=split, visit=visit, columns=columns))
    recorded = {"_".join(name.split("_")[:2]) for name in recordings}
    delivery.warn_of([name for name in labels if name not in recorded], "Label files with no recording here")
    return interviews


def _official_split(delivery: Delivery, paths: list[Path]) -> Split | None:
    """The innermost folder or archive that names a split, for the recording and for its label."""
    names = [delivery.name(path) for path in paths]
    splits = {words[-1].lower() for name in names if (words := _SPLIT_WORD.findall(name))}
    if len(splits) > 1:
        raise InputError(f"{' and '.join(names)} lie in the folders of different splits. Move the misplaced one.")
    return SPLIT_NAMES[splits.pop()] if splits else None


CORPUS_2013 = Corpus(read_2013, (_SOUND, _VIDEO, _LABEL), "203_1_cut_audio.mp4", "bdi2")
CORPUS_2014 = Corpus(
    read_2014,
    (_CLIP, _LABEL),
    "203_1_Freeform_video.mp4",
    "bdi2",
    tasks={task: rf"[^/]*_{task}[^/]*" for task in ("northwind", "freeform")},
)
