"""Interviews, studies, scales and results: plain values that every other package shares."""

from lowtone.study.assessment import Assessment, Evidence, Modality
from lowtone.study.interview import Interview, Role, Split, Turn
from lowtone.study.problem import Problem, raise_errors
from lowtone.study.scale import Band, Scale, find_scale
from lowtone.study.study import Study

__all__ = [
    "Assessment",
    "Band",
    "Evidence",
    "Interview",
    "Modality",
    "Problem",
    "Role",
    "Scale",
    "Split",
    "Study",
    "Turn",
    "find_scale",
    "raise_errors",
]
