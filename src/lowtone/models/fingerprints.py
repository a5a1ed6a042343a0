"""Hashes of whole interviews' content, by which a model knows what it was trained on without keeping any of it."""

from collections import defaultdict
from collections.abc import Sequence

from lowtone.storage import digest, file_digest
from lowtone.study import Interview, Split
from lowtone.study.study import column_key

MOST_SEEN_FIRST: tuple[Split, ...] = ("train", "dev", "test")


def fingerprints(interview: Interview) -> list[str]:
    return [print_ for print_ in (_of_recording(interview), _of_words(interview)) if print_]


def content_key(interview: Interview) -> str:
    """It changes with anything that a model could read, so that a run resumes on the same data only."""
    return digest(interview.id, interview.subject, interview.channel, _of_recording(interview), repr(interview.turns))


def fingerprint_splits(interviews: Sequence[Interview]) -> dict[str, Split]:
    """Sorted by hash, so that the order tells nothing about the manifest."""
    speakers = defaultdict(set)
    for interview in interviews:
        speakers[_of_words(interview)].add(interview.subject)
    splits: dict[str, Split] = {}
    for split in MOST_SEEN_FIRST:
        for interview in (interview for interview in interviews if interview.split == split):
            # A passage that several people read aloud does not identify an interview; its recording does.
            read_aloud = interview.audio and len(speakers[_of_words(interview)]) > 1
            for print_ in fingerprints(interview)[: 1 if read_aloud else None]:
                splits.setdefault(print_, split)
    return dict(sorted(splits.items()))


def _of_recording(interview: Interview) -> str | None:
    return digest([file_digest(path) for path in interview.audio])[:32] if interview.audio else None


def _of_words(interview: Interview) -> str | None:
    """Letters and digits alone, so that it survives another file format or other line breaks."""
    words = column_key("".join(interview.turns[row].text for row in interview.participant_rows))
    return digest(words)[:32] if words else None
