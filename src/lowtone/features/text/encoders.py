"""Text to vectors through a pretrained encoder, computed once and cached."""

import re
import threading
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from lowtone.errors import InputError
from lowtone.features.instance import Array
from lowtone.features.text.library_runtime import LibraryRuntime
from lowtone.features.text.packed_runtime import PackedRuntime, Text, first_format_setup, plain_setup
from lowtone.pretrained import FIRST_FORMAT, Snapshot, public_name, resolve
from lowtone.progress import log, progress
from lowtone.storage import digest, file_digest
from lowtone.storage.cache import cached_arrays
from lowtone.training.device import choose_device, frozen_dtype, product_dtype

_TEXTS_PER_SAVE = 1024
_TOKENS_ON_A_PROCESSOR = 1536  # in a batch: few enough for a layer's activations to stay in the cache
_FEWEST_TOKENS, _MOST_TOKENS = 2048, 32768  # in a batch on a GPU
_NEVER_SPLIT = 480  # bytes: too few to reach the 512 tokens of E5
_VALUES_KEPT = 16  # for the backward pass, by each unit of each layer for each token

# For each job: an English encoder, and a multilingual one.
_DEFAULTS = {
    "sentence": (
        "sentence-transformers/all-mpnet-base-v2",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    ),
    "prefix": ("FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"),
}

Pieces = list[list[int]]  # one text's token ids, in as many pieces as the encoder's limit needs


class Runtime(Protocol):
    """What runs a model: lowtone's own code for the plainest ones, and sentence-transformers for all others."""

    dtype: torch.dtype
    pads: bool  # every piece of a batch, to the longest

    @property
    def width(self) -> int: ...

    @property
    def depth(self) -> int: ...

    def most_tokens(self, prefix_length: int) -> int: ...

    def prefix_heads(self) -> tuple[int, int]:
        """How many heads have keys, and their width."""

    def token_ids(self, texts: Sequence[Text]) -> list[list[int]]: ...

    def vectors(self, pieces: Sequence[list[int]], layers: Sequence[int], prefix: Tensor | None) -> Tensor:
        """(pieces, layers x width) in float32."""


class Encoder:
    """A pretrained model with its tokenizer. Its vectors point where those of sentence-transformers do."""

    def __init__(
        self,
        name: str,
        snapshot: Snapshot,
        device: torch.device,
        dtype: torch.dtype,
        adapter: Path | None = None,
        first_format: bool = False,
    ) -> None:
        self.name, self.revision, self.device = name, snapshot.revision + FIRST_FORMAT * first_format, device
        self._adapter, self._first_format, self._lock = adapter, first_format, threading.Lock()
        # E5 learned with this before every text, which only its model card says.
        self._prompt = "query: " if re.search(r"\be5-" if first_format else r"\be5-(?!.*instruct)", name) else ""
        setup, earlier = plain_setup(snapshot), first_format_setup(snapshot)
        if first_format and setup != earlier:
            log.warning(
                f"This model was trained by lowtone 0.1, which may have skipped some settings of '{name}'. "
                "It scores as it did then. Train it again to use that encoder as its makers meant."
            )
        self._runtime: Runtime
        if setup := earlier if first_format else setup:
            self._runtime = PackedRuntime(snapshot, setup, self._prompt, device, dtype, adapter)
        elif adapter:
            raise InputError(f"'{name}' takes no adapter: only a plain BERT or RoBERTa does.")
        else:
            self._runtime = LibraryRuntime(name, snapshot, self._prompt, device)
        self._namespace = f"text {1 if setup == earlier else 2} {name} {snapshot.revision} {self._runtime.dtype}"

    @property
    def width(self) -> int:
        return self._runtime.width

    @property
    def depth(self) -> int:
        return self._runtime.depth

    def prefix_shape(self, length: int) -> tuple[int, ...]:
        """That of a prefix with `length` keys and values for each layer. It refuses an encoder that takes none."""
        heads, head_width = self._runtime.prefix_heads()
        return self.depth, 2, heads, length, head_width

    def embed(self, texts: Sequence[Text], *, layers: Sequence[int] = (-1,), prefix: Tensor | None = None) -> Array:
        """(texts, layers x width). Nothing is computed for a text that is in the cache.

        Args:
            texts: Strings, or pairs of strings such as a question and its answer.
            layers: Whose output is pooled, counted from 0 or from the end.
            prefix: A trained prefix, of `prefix_shape`.
        """

        def compute(missing: list[int]) -> Iterator[dict[int, Array]]:
            missing = sorted(missing, key=lambda index: len("".join(texts[index])))
            with progress(None, f"Encoding text with {self.name}", total=len(missing), unit="text") as bar:
                for start in range(0, len(missing), _TEXTS_PER_SAVE):
                    some = missing[start : start + _TEXTS_PER_SAVE]
                    with self._lock, torch.no_grad():
                        pieces = self.tokenize([texts[index] for index in some], prefix)
                        vectors = self.pool(pieces, layers=layers, prefix=prefix).cpu().numpy()
                    yield dict(zip(some, vectors, strict=True))
                    bar.update(len(some))

        tuned = None if prefix is None else digest(prefix.detach().cpu().numpy().tobytes().hex())
        namespace = f"{self._namespace} {list(layers)} {tuned}"
        namespace += f" {file_digest(self._adapter)}" if self._adapter else ""
        arrays = cached_arrays(namespace, list(map(self._cache_key, texts)), compute)
        return np.array(arrays).reshape(len(texts), len(layers) * self.width)

    def _cache_key(self, text: Text) -> str:
        if not isinstance(text, str):
            return "\0" + digest(*text)
        may_repeat_prompt = self._prompt and not self._first_format and len(text.encode()) > _NEVER_SPLIT
        return "\0" + digest(text) if may_repeat_prompt else text

    def tokenize(self, texts: Sequence[Text], prefix: Tensor | None = None) -> list[Pieces]:
        """A text over the encoder's limit is split into equal pieces, each with the prompt; nothing is cut off."""
        limit = self._runtime.most_tokens(0 if prefix is None else prefix.shape[3])
        lead, tail = self._frame
        tokenized = []
        for ids in self._runtime.token_ids(texts):
            if len(ids) <= limit:
                tokenized.append([ids])
                continue
            inner, last = ids[lead : len(ids) - tail], ids[len(ids) - tail :]
            count = -(-len(inner) // max(1, limit - lead - tail))
            cuts = [len(inner) * piece // count for piece in range(count + 1)]
            tokenized.append([ids[:lead] + inner[start:end] + last for start, end in pairwise(cuts)])
        return tokenized

    @cached_property
    def _frame(self) -> tuple[int, int]:
        """How many tokens stand before and after every text: the special ones, and the prompt."""
        if self._first_format:
            return 1, 1
        empty, letter = self._runtime.token_ids(["", "a"])
        lead = _shared_start(empty, letter)
        return lead, _shared_start(empty[lead:][::-1], letter[lead:][::-1])

    def pool(self, texts: Sequence[Pieces], *, layers: Sequence[int] = (-1,), prefix: Tensor | None = None) -> Tensor:
        """(texts, layers x width), each the mean of its pieces by length. Gradients reach the prefix."""
        pieces = sorted(((piece, owner) for owner, text in enumerate(texts) for piece in text), key=lambda p: len(p[0]))
        batches: list[Pieces] = [[]]
        tokens, (most_tokens, batches_kept) = 0, self._batching()
        for piece, _ in pieces:
            if self._runtime.pads:
                tokens = len(batches[-1]) * len(piece)
            if tokens + len(piece) > most_tokens and tokens:
                batches.append([])
                tokens = 0
            batches[-1].append(piece)
            tokens += len(piece)

        def run(batch: Pieces, prefix: Tensor | None) -> Tensor:
            return self._runtime.vectors(batch, layers, prefix)

        vectors = torch.cat(
            [
                # A long interview's activations would not fit in memory, so all but a few batches are run again.
                checkpoint(run, batch, prefix, use_reentrant=False)
                if index >= batches_kept and torch.is_grad_enabled()
                else run(batch, prefix)
                for index, batch in enumerate(batches)
            ]
        )
        totals = [sum(map(len, text)) for text in texts]
        shares = torch.tensor([len(piece) / max(1, totals[owner]) for piece, owner in pieces], device=self.device)
        owners = torch.tensor([owner for _, owner in pieces], device=self.device)
        return vectors.new_zeros(len(texts), vectors.shape[1]).index_add(0, owners, vectors * shares[:, None])

    def _batching(self) -> tuple[int, int]:
        """The most tokens in a batch, and how many batches keep their activations for the backward pass."""
        if self.device.type != "cuda":
            return _TOKENS_ON_A_PROCESSOR if self.device.type == "cpu" else _FEWEST_TOKENS, 4
        room = torch.cuda.get_device_properties(self.device).total_memory // 16
        tokens = room // (_VALUES_KEPT * self.depth * self.width * self._runtime.dtype.itemsize)
        return min(max(tokens, _FEWEST_TOKENS), _MOST_TOKENS), 2


def _shared_start(one: list[int], other: list[int]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))


def default_encoder(job: str, languages: Sequence[str]) -> str:
    return _DEFAULTS[job][list(languages) != ["en"]]


def unit_length(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def two_layer_vectors(encoder: Encoder, texts: Sequence[str]) -> Array:
    """The layer at three quarters of the depth beside the last, each of length 1."""
    vectors = encoder.embed(texts, layers=(-1 - encoder.depth // 4, -1))
    return unit_length(vectors.reshape(len(texts), 2, encoder.width)).reshape(vectors.shape)


def load_encoder(
    name: str, revision: str | None = None, adapter: Path | None = None, *, tunable: bool = False
) -> Encoder:
    """A text encoder of any family that sentence-transformers loads.

    Args:
        name: A name on the model hub, or a folder.
        revision: That of an earlier encoder, to get the very same one.
        adapter: A safetensors file of updates to the weights; see `nn.adapter`.
        tunable: Whether it will be given a prefix, whose gradients cannot pass through 8-bit products.
    """
    device, first_format = choose_device(), (revision or "").endswith(FIRST_FORMAT)
    dtype = frozen_dtype(device) if tunable or first_format else product_dtype(device)
    return _load_encoder(public_name(name), resolve(name, revision), device, dtype, adapter, first_format)


_load_encoder = lru_cache(maxsize=6)(Encoder)
