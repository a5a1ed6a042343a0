"""The demo study, and settings under which every model trains on it in seconds."""

from functools import cache

import lowtone
from lowtone.models.registry import estimator_class
from lowtone.study.demo import DEMO_STUDY

DEMO = DEMO_STUDY
UNSEEN = DEMO / "unseen"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

_SMALL = {
    "epochs": 2,
    "encoder": ENCODER,
    "sentence_encoder": ENCODER,
    "prefix_encoder": ENCODER,
    "prefix_epochs": 1,
    "text_encoders": [ENCODER],
    "speech_encoder": "openai/whisper-tiny",
}


def small_settings(name, **changes):
    fields = estimator_class(name).settings_type.model_fields
    small = {key: value for key, value in _SMALL.items() if key in fields and (key != "encoder" or name == "ridge")}
    return small | changes


@cache
def demo_study():
    return lowtone.load_study(DEMO)


@cache
def demo_model(name, **changes):
    return lowtone.train(demo_study(), "phq8", model=name, settings=small_settings(name, **changes))
