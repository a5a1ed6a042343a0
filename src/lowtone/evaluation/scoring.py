"""Score held-out interviews with one fitted head: the step that `evaluate` and every fold share."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from lowtone.errors import InputError
from lowtone.evaluation.evidence import Trace, trace
from lowtone.models.head import Head
from lowtone.models.model import stream_bags
from lowtone.study import Interview
from lowtone.study.evaluation import Prediction
from lowtone.study.labels import Labels


@dataclass(frozen=True)
class Scores:
    predictions: list[Prediction] = field(default_factory=list)
    traces: dict[str, Trace] = field(default_factory=dict)  # by interview id
    refusals: dict[str, str] = field(default_factory=dict)  # interview id -> why it has no score

    @property
    def traced(self) -> list[tuple[Prediction, Trace]]:
        return [(p, self.traces[p.id]) for p in self.predictions if p.id in self.traces]


def score(head: Head, interviews: Sequence[Interview], labels: Labels, *, deletion: bool = True) -> Scores:
    scores = Scores()
    for interview, (bag,) in stream_bags([head], interviews):
        try:
            found = head.assess(interview, bag)
        except InputError as refusal:
            scores.refusals[interview.id] = str(refusal)
            continue
        true, constant = labels[interview.id], head.card.training_mean
        scores.predictions.append(
            Prediction(interview.id, interview.subject, true, found.score, constant, found.interval)
        )
        if traced := trace(head.estimator, interview, bag, found, head.card.scale, deletion=deletion):
            scores.traces[interview.id] = traced
    return scores
