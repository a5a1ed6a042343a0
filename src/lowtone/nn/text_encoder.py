"""A frozen BERT-family encoder that runs without padding, and takes a trained prefix (P-tuning v2).

All texts of a batch lie end to end in one (tokens, width) matrix, so no product is spent on padding.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lowtone.nn.eight_bit_linear import Linear, frozen_linear
from lowtone.nn.text_attention import AllAtOnce, ByLength


@dataclass(frozen=True)
class _Names:
    """What a family calls the weights of one layer."""

    layer: str = "encoder.layer"
    query_key_value: tuple[str, ...] = ("attention.self.query", "attention.self.key", "attention.self.value")
    mix: str = "attention.output.dense"
    first_norm: str = "attention.output.LayerNorm"
    widen: str = "intermediate.dense"
    narrow: str = "output.dense"
    second_norm: str = "output.LayerNorm"


FAMILIES = {
    "bert": _Names(),
    "roberta": _Names(),
    "xlm-roberta": _Names(),
    "camembert": _Names(),
    "mpnet": _Names(
        query_key_value=("attention.attn.q", "attention.attn.k", "attention.attn.v"),
        mix="attention.attn.o",
        first_norm="attention.LayerNorm",
    ),
    "distilbert": _Names(
        "transformer.layer",
        ("attention.q_lin", "attention.k_lin", "attention.v_lin"),
        "attention.out_lin",
        "sa_layer_norm",
        "ffn.lin1",
        "ffn.lin2",
        "output_layer_norm",
    ),
}


@dataclass(frozen=True)
class _Layer:
    query_key_value: Linear
    mix: Linear
    first_norm: Callable[[Tensor], Tensor]
    widen: Linear
    narrow: Linear
    second_norm: Callable[[Tensor], Tensor]


class TextEncoder:
    """Built from a Hugging Face `config.json` and the weights as published.

    With `torch.int8` it has no gradient, and only its first `exact_layers` multiply in float32.
    """

    def __init__(
        self,
        config: Mapping[str, Any],
        weights: Mapping[str, Tensor],
        device: torch.device,
        dtype: torch.dtype,
        *,
        exact_layers: int = 0,
    ) -> None:
        names, eight_bit = FAMILIES[config["model_type"]], dtype == torch.int8
        dtype = torch.float32 if eight_bit else dtype
        anchor = "embeddings.word_embeddings.weight"
        root = next((name for name in weights if name.endswith(anchor)), "").removesuffix(anchor)
        published = {
            name.removeprefix(root).replace(".gamma", ".weight").replace(".beta", ".bias"): name for name in weights
        }

        def tensor(name: str) -> Tensor:
            return weights[published[name]].to(device)

        def both(name: str) -> tuple[Tensor, Tensor]:
            return tensor(f"{name}.weight").to(dtype), tensor(f"{name}.bias").to(dtype)

        def norm(name: str) -> Callable[[Tensor], Tensor]:
            gain, shift = both(name)
            return lambda x: functional.layer_norm(x, gain.shape, gain, shift, config.get("layer_norm_eps", 1e-12))

        def layer(index: int) -> _Layer:
            at, linear = f"{names.layer}.{index}", partial(frozen_linear, eight_bit=eight_bit and index >= exact_layers)
            matrices, biases = zip(*(both(f"{at}.{name}") for name in names.query_key_value), strict=True)
            return _Layer(
                linear(torch.cat(matrices), torch.cat(biases)),
                linear(*both(f"{at}.{names.mix}")),
                norm(f"{at}.{names.first_norm}"),
                linear(*both(f"{at}.{names.widen}"), gelu=True),
                linear(*both(f"{at}.{names.narrow}")),
                norm(f"{at}.{names.second_norm}"),
            )

        self.device, self.dtype = device, dtype
        self._attention: type[ByLength | AllAtOnce] = ByLength if device.type == "cpu" else AllAtOnce
        self.depth: int = config.get("num_hidden_layers") or config["n_layers"]
        self.heads: int = config.get("num_attention_heads") or config["n_heads"]
        self._words = tensor(anchor)  # on a processor it stays mapped from its file: few rows are ever read
        self.width = self._words.shape[1]
        self._positions = tensor("embeddings.position_embeddings.weight")[first_position(config) :].float()
        types, table = "embeddings.token_type_embeddings.weight", "encoder.relative_attention_bias.weight"
        if types in published:
            self._positions = self._positions + tensor(types)[0]
        self.max_tokens = len(self._positions)
        self._first_norm = norm("embeddings.LayerNorm")
        self._layers = list(map(layer, range(self.depth)))
        self._distance_bias = tensor(table).to(dtype) if table in published else None

    def __call__(
        self,
        texts: Sequence[Sequence[int]],
        *,
        layers: Sequence[int] = (-1,),
        first_token: bool = False,
        prefix: Tensor | None = None,
    ) -> Tensor:
        """(texts, layers, width) in float32: each text's mean over its tokens, or its first token.

        `prefix` is (depth, 2, heads, positions, head width): keys and values that every token also attends to.
        """
        order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        lengths, skipped = [len(texts[index]) for index in order], 0 if prefix is None else prefix.shape[3]
        attention = self._attention(lengths, self.heads, partial(self._bias, skipped=skipped), skipped, self.device)
        ids = np.fromiter(chain(*(texts[index] for index in order), [0] * attention.filler), np.int64)
        places = np.concatenate([*(np.arange(length) + skipped for length in lengths), np.zeros(attention.filler, int)])
        tokens = torch.from_numpy(np.stack([ids, places])).to(self.device)
        x = self._first_norm((self._words[tokens[0]] + self._positions[tokens[1]]).to(self.dtype))
        prefixes = [None] * self.depth if prefix is None else prefix.to(self.dtype).unbind()
        wanted = [index % self.depth for index in layers]
        pooled = {}
        for index, layer in enumerate(self._layers[: max(wanted) + 1]):
            x = layer.first_norm(layer.mix(attention.attend(layer.query_key_value(x), prefixes[index])) + x)
            x = layer.second_norm(layer.narrow(layer.widen(x)) + x)
            if index in wanted:
                pooled[index] = attention.pool(x.float(), first_token)
        return torch.stack([pooled[index] for index in wanted], 1)[torch.tensor(order).argsort()]

    def _bias(self, length: int, skipped: int) -> Tensor | None:
        if self._distance_bias is None:
            return None
        buckets = _distance_buckets(self.max_tokens)[skipped : skipped + length, : skipped + length]
        return self._distance_bias.T[None, :, buckets.to(self.device)].contiguous()


def first_position(config: Mapping[str, Any]) -> int:
    """RoBERTa and its kin number their positions from after the padding token."""
    family = config["model_type"]
    return 0 if family in ("bert", "distilbert") else 2 if family == "mpnet" else config.get("pad_token_id", 1) + 1


@lru_cache
def _distance_buckets(length: int) -> Tensor:
    """MPNet's 32 classes of distance: 16 for each direction, exact up to 8 tokens and logarithmic up to 128."""
    ahead = torch.arange(length)[None] - torch.arange(length)[:, None]
    distance = ahead.abs()
    far = (8 + (torch.log(distance.clamp(min=8) / 8) / math.log(128 / 8) * 8).long()).clamp(max=15)
    return torch.where(distance < 8, distance, far) + 16 * (ahead > 0)
