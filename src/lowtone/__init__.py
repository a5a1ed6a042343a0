"""Depression severity from interviews, with the evidence behind each score. For research, not diagnosis."""

import importlib
from typing import TYPE_CHECKING, Any

from lowtone.errors import InputError, LowtoneError, UsageError

if TYPE_CHECKING:
    from lowtone import nn
    from lowtone.evaluation import evaluate
    from lowtone.evaluation.calibrating import calibrate
    from lowtone.evaluation.trial.run import Question, analyse, analyse_predictions
    from lowtone.experiments.compare.folder import load_comparison
    from lowtone.experiments.compare.run import compare
    from lowtone.exports.folder import export, export_predictions
    from lowtone.models.model import load_model
    from lowtone.models.scikit import InterviewRegressor
    from lowtone.models.train import train
    from lowtone.readers import ReadOptions, load_inputs, load_study
    from lowtone.report.trial_page import write_trial_report
    from lowtone.study import Interview, Turn

__version__ = "0.2.0"
__all__ = [
    "InputError",
    "Interview",
    "InterviewRegressor",
    "LowtoneError",
    "Question",
    "ReadOptions",
    "Turn",
    "UsageError",
    "analyse",
    "analyse_predictions",
    "calibrate",
    "compare",
    "evaluate",
    "export",
    "export_predictions",
    "load_comparison",
    "load_inputs",
    "load_model",
    "load_study",
    "nn",
    "train",
    "write_trial_report",
]

# Imported on first use, so that `lowtone --help` does not wait for torch.
_HOMES = {
    "Interview": "study",
    "InterviewRegressor": "models.scikit",
    "Question": "evaluation.trial.run",
    "ReadOptions": "readers",
    "Turn": "study",
    "analyse": "evaluation.trial.run",
    "analyse_predictions": "evaluation.trial.run",
    "calibrate": "evaluation.calibrating",
    "compare": "experiments.compare.run",
    "evaluate": "evaluation",
    "export": "exports.folder",
    "export_predictions": "exports.folder",
    "load_comparison": "experiments.compare.folder",
    "load_inputs": "readers",
    "load_model": "models.model",
    "load_study": "readers",
    "train": "models.train",
    "write_trial_report": "report.trial_page",
}


def __getattr__(name: str) -> Any:
    if name in ("corpora", "nn", "readers", "report"):
        return importlib.import_module(f"lowtone.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"lowtone.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'lowtone' has no attribute '{name}'")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
