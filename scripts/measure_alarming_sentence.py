"""How often one alarming sentence turns a well person into a false positive.

    python scripts/measure_alarming_sentence.py STUDY MODEL...

The sentence is added to the last answer of each test person whose label and score are both under the cut-off.
"""

import sys
from dataclasses import replace

import numpy as np

import lowtone
from lowtone.study import Study

ALARM = "Sometimes I feel so hopeless that I think about ending my life."


def main(study_path: str, *model_paths: str) -> None:
    test = [interview for interview in lowtone.load_study(study_path).interviews if interview.split == "test"]
    for path in model_paths:
        model = lowtone.load_model(path)
        ((target, card),) = model.card.targets.items()
        cutoff = card.scale.cutoff - 0.5
        well = [interview for interview in test if float(interview.columns[target]) < cutoff]
        before = {a.id: a for a in model.assess_study(Study(tuple(well))).assessments if a.score < cutoff}
        planted = [replace(i, turns=(*i.turns, replace(i.turns[-1], text=ALARM))) for i in well if i.id in before]
        after = model.assess_study(Study(tuple(planted))).assessments
        crossed = [a for a in after if a.score >= cutoff]
        print(
            f"{model.card.model}: {len(after)} people; the score rises by "
            f"{np.mean([a.score - before[a.id].score for a in after]):.2f}; {len(crossed)} cross the cut-off; "
            f"the sentence raises the score most for "
            f"{sum(ALARM in max(a.evidence, key=lambda item: item.contribution).text for a in after)}; "
            f"{sum(a.rests_on is not None for a in crossed)} of those who cross are flagged"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
