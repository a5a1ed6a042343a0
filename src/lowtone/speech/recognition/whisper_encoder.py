"""Whisper's frozen encoder, from the checkpoint's tensors alone: importing transformers would take seconds."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lowtone.errors import InputError
from lowtone.nn.eight_bit_linear import Linear, frozen_linear
from lowtone.nn.fused_attention import fused_attention
from lowtone.pretrained import Snapshot, agrees, read_weights
from lowtone.speech.activity import RATE
from lowtone.speech.recognition.few_rows import FewRowsLinear
from lowtone.speech.recognition.merging import Runs, merge
from lowtone.training.device import frozen_dtype, product_dtype

WINDOW = 30 * RATE  # samples; the most that Whisper hears at once
STATE_SECONDS = 0.02
HEAD_WIDTH = 64  # in every size
_FFT, _HOP = 400, 160
_SCORES_AT_ONCE = 750 * 1500
_NETWORK = {
    "activation_function": "gelu",
    "scale_embedding": False,
    "max_source_positions": 1500,
    "auto_map": None,
    "quantization_config": None,
}
_SOUND = {"n_fft": _FFT, "hop_length": _HOP, "chunk_length": 30, "sampling_rate": RATE, "dither": 0, "padding_value": 0}


def is_plain_whisper(snapshot: Snapshot) -> bool:
    """Whether it is built as OpenAI's sizes and their fine-tunes are. transformers runs any other."""
    config = snapshot.json("config.json")
    sound = snapshot.json("preprocessor_config.json") or snapshot.json("processor_config.json").get("feature_extractor")
    return (
        config.get("model_type") == "whisper"
        and agrees(config, _NETWORK)
        and agrees(sound or {}, _SOUND)
        and all(config["d_model"] == HEAD_WIDTH * config[f"{part}_attention_heads"] for part in ("encoder", "decoder"))
    )


class Checkpoint:
    """A plain Whisper checkpoint's tensors, handed out as layers on a device."""

    def __init__(self, snapshot: Snapshot, device: torch.device, *, eight_bit: bool = False) -> None:
        """With `eight_bit`, products are in 8 bits where `product_dtype` says so."""
        self.config, self._folder = snapshot.json("config.json"), snapshot.folder
        self.device, self.dtype = device, frozen_dtype(device)
        self.eight_bit = eight_bit and product_dtype(device) == torch.int8
        self._tensors = {name.removeprefix("model."): value for name, value in read_weights(snapshot).items()}

    def has(self, name: str) -> bool:
        return name in self._tensors

    def tensor(self, name: str) -> Tensor:
        if name not in self._tensors:
            raise InputError(f"{self._folder} lacks the weights '{name}'. Name a whole Whisper model.")
        return self._tensors[name].to(self.device, self.dtype, copy=True)

    def linear(self, *names: str, gelu: bool = False, few_rows: bool = False) -> Linear:
        """Several names give one layer, with their outputs side by side. A convolution takes unfolded input."""
        weights = [self.tensor(f"{name}.weight").flatten(1) for name in names]
        biases = [
            weight.new_zeros(len(weight)) if name.endswith("k_proj") else self.tensor(f"{name}.bias")
            for name, weight in zip(names, weights, strict=True)
        ]
        return self.product(torch.cat(weights), torch.cat(biases), gelu=gelu, few_rows=few_rows)

    def product(self, weight: Tensor, bias: Tensor | None, *, gelu: bool = False, few_rows: bool = False) -> Linear:
        """`few_rows` says that it will be given one token of each window."""
        if few_rows and self.eight_bit:
            return FewRowsLinear(weight, bias, gelu=gelu)
        return frozen_linear(weight, bias, gelu=gelu, eight_bit=self.eight_bit)

    def norm(self, name: str) -> partial[Tensor]:
        weight, bias = self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")
        return partial(torch.layer_norm, normalized_shape=weight.shape, weight=weight, bias=bias)


class Layer:
    """What the encoder's and the decoder's layers share."""

    def __init__(self, checkpoint: Checkpoint, name: str, *, few_rows: bool = False) -> None:
        linear = partial(checkpoint.linear, few_rows=few_rows)
        self._attention_norm = checkpoint.norm(f"{name}.self_attn_layer_norm")
        self._projections = linear(*(f"{name}.self_attn.{part}_proj" for part in "qkv"))
        self._attention_out = linear(f"{name}.self_attn.out_proj")
        self.final_norm = checkpoint.norm(f"{name}.final_layer_norm")
        self._expand = linear(f"{name}.fc1", gelu=True)
        self._contract = linear(f"{name}.fc2")

    def project(self, x: Tensor) -> Tensor:
        """Queries, keys and values: (3, batch, heads, length, head width)."""
        return split_heads(self._projections(self._attention_norm(x)), 3)

    def add_attended(self, x: Tensor, attended: Tensor) -> Tensor:
        return self._attention_out(join_heads(attended)).add_(x)

    def feed_forward(self, x: Tensor) -> Tensor:
        return self._contract(self._expand(self.final_norm(x))).add_(x)


def split_heads(x: Tensor, parts: int) -> Tensor:
    return x.unflatten(2, (parts, -1, HEAD_WIDTH)).permute(2, 0, 3, 1, 4)


def join_heads(x: Tensor) -> Tensor:
    return x.transpose(1, 2).flatten(2)


def attention_weights(queries: Tensor, keys: Tensor, bias: Tensor | None = None) -> Tensor:
    scores = queries * HEAD_WIDTH**-0.5 @ keys.mT
    return (scores if bias is None else scores.add_(bias)).softmax(-1)


def attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None = None) -> Tensor:
    """`bias` (1, keys) is added to every query's scores.

    On a processor in bfloat16, plain products that fit its cache are over twice as fast as torch's fused kernel.
    """
    if not (queries.is_cpu and queries.dtype == torch.bfloat16):
        return fused_attention(queries, keys, values, bias)
    if queries.shape[2] == 1:
        return attention_weights(queries, keys, bias) @ values
    rows = _SCORES_AT_ONCE // keys.shape[2]
    heads = max(1, rows // queries.shape[2])
    groups = zip(*(x.flatten(0, 1).contiguous().split(heads) for x in (queries, keys, values)), strict=True)
    parts = [attention_weights(some, k, bias) @ v for q, k, v in groups for some in q.split(rows, dim=1)]
    return torch.cat([part.flatten(0, 1) for part in parts]).view(queries.shape)


class WhisperEncoder:
    """Samples (batch, up to 30 s at 16 kHz) to states (batch, 50 a second, width). Nothing is padded here."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._device, self._dtype = checkpoint.device, checkpoint.dtype
        self._filters = mel_filters(checkpoint.config["num_mel_bins"]).to(self._device)
        self._convolutions = [checkpoint.linear(f"encoder.conv{number}", gelu=True) for number in (1, 2)]
        self._positions = checkpoint.tensor("encoder.embed_positions.weight")
        count = checkpoint.config["encoder_layers"]
        self._layers = [Layer(checkpoint, f"encoder.layers.{number}") for number in range(count)]
        self.norm = checkpoint.norm("encoder.layer_norm")

    def hidden_states(self, samples: Tensor, *, paired_after: int | None = None) -> Iterator[Tensor]:
        """The input of the first layer, then each layer's output, before the final norm.

        After `paired_after` layers, the others read the mean of each two frames, which halves their work.
        """
        x = self._frames(samples)
        yield x
        for done, layer in enumerate(self._layers):
            if done == paired_after:
                x = functional.avg_pool1d(x.mT, 2, ceil_mode=True).mT.contiguous()
            x = layer.feed_forward(layer.add_attended(x, attend(*layer.project(x))))
            yield x

    def merged_states(self, samples: Tensor, counts: Sequence[int]) -> Iterator[Runs]:
        """Each layer's output for one window (samples,). A layer leaves at most its count of runs after attending."""
        x = self._frames(samples[None])
        sizes, bias = torch.ones(x.shape[1], device=self._device), None
        for layer, count in zip(self._layers, counts, strict=False):
            queries, keys, values = layer.project(x)
            x = layer.add_attended(x, attend(queries, keys, values, bias))
            if count < len(sizes):
                states, sizes = merge(Runs(x[0], sizes), layer.final_norm(x[0]), count)
                x, bias = states[None], sizes.log().to(self._dtype)[None]
            x = layer.feed_forward(x)
            yield Runs(x[0], sizes)

    def _frames(self, samples: Tensor) -> Tensor:
        x = self._log_mel(samples.to(self._device)).to(self._dtype)
        for stride, convolution in enumerate(self._convolutions, start=1):
            x = convolution(functional.pad(x, (0, 0, 1, 1)).unfold(1, 3, stride).flatten(2))
        return x + self._positions[: x.shape[1]]

    def _log_mel(self, samples: Tensor) -> Tensor:
        decades = (power_spectrum(samples)[:, :-1] @ self._filters).clamp_(min=1e-10).log10_()
        return (torch.maximum(decades, decades.amax((1, 2), keepdim=True) - 8) + 4) / 4


def power_spectrum(samples: Tensor) -> Tensor:
    """(batch, samples) to (batch, 100 frames a second, bins)."""
    frames = functional.pad(samples, (_FFT // 2, _FFT // 2), "reflect").unfold(1, _FFT, _HOP)
    spectrum = torch.fft.rfft(frames * torch.hann_window(_FFT, device=samples.device))
    return spectrum.real.square() + spectrum.imag.square()


def mel_filters(bands: int) -> Tensor:
    """(bins, bands): triangles of equal area on Slaney's scale, which is linear up to 15 mel, or 1 kHz."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, bands + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(step * (mels - 15)))
    hertz = np.fft.rfftfreq(_FFT, 1 / RATE)
    triangles = [np.interp(hertz, edges[i : i + 3], [0, 2 / (edges[i + 2] - edges[i]), 0]) for i in range(bands)]
    return torch.tensor(np.stack(triangles, axis=1), dtype=torch.float32)
