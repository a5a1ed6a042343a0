"""Sound to a vector through a pretrained encoder: Whisper's, WavLM, wav2vec2, HuBERT and their kin."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache

import torch
from torch import Tensor
from torch.nn import functional

from lowtone.errors import InputError
from lowtone.features.instance import Array
from lowtone.pretrained import Snapshot, library_loading, load_whole
from lowtone.speech.activity import RATE
from lowtone.speech.recognition.whisper_encoder import STATE_SECONDS, Checkpoint, WhisperEncoder, is_plain_whisper
from lowtone.training.device import choose_device, frozen_dtype, library_dtype, product_dtype

Layers = Callable[[Array], Iterable[Tensor]]  # from samples to each layer's states, (1, time, width)


class SpeechEncoder:
    """The mean and the spread over time of each unit in the encoder's last two layers. Threads may share it.

    A `quick` Whisper reads frames in pairs after its first layers, and multiplies in 8 bits where that is faster. Its
    vectors differ, so a model is scored as it was trained.
    """

    def __init__(self, snapshot: Snapshot, device: torch.device, dtype: torch.dtype, quick: bool) -> None:
        self._snapshot, self._device, self._lock = snapshot, device, threading.Lock()
        self._plain = is_plain_whisper(snapshot)
        self.dtype = dtype if self._plain else library_dtype(snapshot.json("config.json"), device)
        self._quick = quick and self._plain
        self.variant = f"{self.dtype}{' in pairs' * self._quick}"  # all else that decides its vectors

    def __call__(self, samples: Array) -> Array:
        with torch.inference_mode():
            with self._lock:
                layers = self._layers(samples)  # lowtone's own run only as they are read, outside the lock
            statistics = []
            for layer in deque(layers, maxlen=2):
                states = functional.layer_norm(layer[0].float(), layer.shape[-1:])
                mean = states.mean(0)
                statistics += [mean, states.sub_(mean).square_().mean(0).sqrt()]
            return torch.cat(statistics).cpu().numpy()

    @cached_property
    def _layers(self) -> Layers:
        if not self._plain:
            return self._from_library()
        checkpoint = Checkpoint(self._snapshot, self._device, eight_bit=self._quick)
        encoder = WhisperEncoder(checkpoint)
        unpaired = max(2, checkpoint.config["encoder_layers"] // 6) if self._quick else None
        return lambda samples: encoder.hidden_states(torch.from_numpy(samples)[None], paired_after=unpaired)

    def _from_library(self) -> Layers:
        folder = self._snapshot.folder
        if not any(map(self._snapshot.has, ("preprocessor_config.json", "processor_config.json"))):
            raise InputError(f"{folder} is not a speech encoder: it has no preprocessor_config.json. Name another.")
        with library_loading(self._snapshot, "a speech encoder"):
            from transformers import AutoFeatureExtractor, AutoModel

            prepare = AutoFeatureExtractor.from_pretrained(folder, trust_remote_code=False)
            model = load_whole(AutoModel, folder, dtype=self.dtype)
        if getattr(prepare, "sampling_rate", None) != RATE:
            raise InputError(f"{folder} is not an encoder of speech at {RATE} Hz. Name another.")
        padded = model.config.model_type == "whisper"  # to 30 seconds
        encoder = (model.get_encoder() if model.config.is_encoder_decoder else model).to(self._device)

        def layers(samples: Array) -> Iterable[Tensor]:
            inputs = prepare(samples, sampling_rate=RATE, return_tensors="pt").to(self._device, self.dtype)
            heard = round(len(samples) / RATE / STATE_SECONDS) if padded else None
            return [states[:, :heard] for states in encoder(**inputs, output_hidden_states=True).hidden_states]

        return layers


_load = lru_cache(maxsize=2)(SpeechEncoder)


def load_speech_encoder(snapshot: Snapshot, *, quick: bool = False) -> SpeechEncoder:
    device = choose_device()
    return _load(snapshot, device, product_dtype(device) if quick else frozen_dtype(device), quick)
