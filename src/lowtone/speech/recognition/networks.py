"""Whisper's network behind one interface: lowtone's own for the published architecture, else that of transformers."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lowtone.pretrained import Snapshot, library_loading, load_whole
from lowtone.speech.activity import RATE, Samples
from lowtone.speech.recognition.merging import Runs
from lowtone.speech.recognition.whisper_decoder import Decoding, WhisperDecoder
from lowtone.speech.recognition.whisper_encoder import STATE_SECONDS, WINDOW, Checkpoint, WhisperEncoder
from lowtone.training.device import library_dtype

Heads = Sequence[Sequence[int]]  # the (layer, head) pairs whose attention follows the words in time

# The share of a window's frames that is left as runs, by the share of the encoder's layers that have attended.
_KEPT = {0: 1, 1 / 6: 0.95, 1 / 3: 0.8, 2 / 3: 0.65, 5 / 6: 0.6}  # down to 0.5, accented speech had more errors
_PADDING_KEPT = 0.6  # of that share, for the silence that fills a window
_ROUND = 50  # runs; oneDNN makes new code for each new length


class Steps(Protocol):
    """The decoding of a batch of windows, as `Decoding` describes it."""

    def step(self, tokens: Tensor) -> tuple[Tensor, Tensor]: ...

    def logits(self, state: Tensor) -> Tensor: ...

    def keep(self, rows: list[int]) -> None: ...


class OwnNetwork:
    def __init__(self, snapshot: Snapshot, device: torch.device, heads: Heads) -> None:
        checkpoint = Checkpoint(snapshot, device, eight_bit=True)
        self._encoder, self._decoder = WhisperEncoder(checkpoint), WhisperDecoder(checkpoint, heads)
        self.dtype, layers = checkpoint.dtype, checkpoint.config["encoder_layers"]
        # A GPU keeps every frame, since it would wait for the processor to choose the runs.
        kept, padding = (_KEPT, _PADDING_KEPT) if device.type == "cpu" else ({0.0: 1.0}, 1.0)
        self._padding_kept: float = padding
        self._kept = np.interp(np.arange(1, layers + 1) / layers, list(kept), list(kept.values()))

    @torch.inference_mode()
    def encode(self, window: Samples) -> Runs:
        padding = WINDOW - len(window)
        frames = (len(window) + self._padding_kept * padding) / RATE / STATE_SECONDS
        counts = [_ROUND * math.ceil(share * frames / _ROUND) for share in self._kept]
        padded = functional.pad(torch.from_numpy(window), (0, padding))
        ((states, sizes),) = deque(self._encoder.merged_states(padded, counts), maxlen=1)
        return Runs(self._encoder.norm(states), sizes)

    def decoding(self, windows: Sequence[Runs]) -> Steps:
        return Decoding(self._decoder, windows)


class LibraryNetwork:
    def __init__(self, snapshot: Snapshot, device: torch.device, heads: Heads) -> None:
        config = snapshot.json("config.json")
        self._heads, self._device, self.dtype = heads, device, library_dtype(config, device)
        with library_loading(snapshot, "a Whisper model"):
            from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration

            self._features = WhisperFeatureExtractor.from_dict(
                snapshot.json("preprocessor_config.json")
                or snapshot.json("processor_config.json").get("feature_extractor")
                or {"feature_size": config["num_mel_bins"]}
            )
            # Only the plain attention says where it listens.
            options = {"dtype": self.dtype, "attn_implementation": "eager"}
            self._model = load_whole(WhisperForConditionalGeneration, snapshot.folder, **options).to(device)

    @torch.inference_mode()
    def encode(self, window: Samples) -> Runs:
        features = self._features(window, sampling_rate=RATE, return_tensors="pt").input_features
        (states,) = self._model.get_encoder()(features.to(self._device, self.dtype)).last_hidden_state
        return Runs(states, torch.ones(len(states)))

    def decoding(self, windows: Sequence[Runs]) -> Steps:
        return _LibraryDecoding(self._model, torch.stack([window.states for window in windows]), self._heads)


class _LibraryDecoding:
    def __init__(self, model: Any, states: Tensor, heads: Heads) -> None:
        self._model, self._states, self._heads = model, states, heads
        self._past: Any = None

    def step(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        output = self._model.get_decoder()(
            input_ids=tokens[:, None],
            encoder_hidden_states=self._states,
            cache=self._past,
            use_cache=True,
            output_attentions=True,
        )
        self._past = output.cache
        listening = torch.stack([output.cross_attentions[layer][:, head, 0] for layer, head in self._heads], 1)
        return output.last_hidden_state[:, 0], listening

    def logits(self, state: Tensor) -> Tensor:
        return self._model.get_output_embeddings()(state).float()

    def keep(self, rows: list[int]) -> None:
        self._states = self._states[rows]
        self._past.batch_select_indices(torch.tensor(rows, device=self._states.device))
