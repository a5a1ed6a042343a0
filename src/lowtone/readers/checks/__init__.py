"""Every problem of a study at once, before any model sees it."""

from lowtone.readers.checks.study import check_study, check_with_durations

__all__ = ["check_study", "check_with_durations"]
