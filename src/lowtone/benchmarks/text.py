"""Text encoders beside sentence-transformers, which gets its best precision and batch size."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import torch
from torch import Tensor

from lowtone.benchmarks.material import invented_pairs
from lowtone.benchmarks.timing import Row, race
from lowtone.features.text.encoders import default_encoder, load_encoder
from lowtone.features.text.library_runtime import LibraryRuntime
from lowtone.pretrained import resolve
from lowtone.storage.cache import no_trace
from lowtone.training.device import choose_device, has_fast_bfloat16

_PREFIX_LENGTH = 10


def run() -> Iterator[Row]:
    yield embeddings(default_encoder("sentence", ["en"]), 100)
    yield prefix_step(default_encoder("prefix", ["en"]), 24)


def best_sentence_transformer(name: str, texts: list[str]) -> tuple[str, Callable[[list[str]], object]]:
    """Its `encode` at the precision and batch size that suit these texts best, and a label that names both."""
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    logging.disable_progress_bar()
    device = choose_device()
    sizes = _batch_sizes(device)
    encoders: dict[str, Callable[[list[str]], object]] = {}
    for dtype in _dtypes(device):
        model = SentenceTransformer(str(resolve(name).folder), device=str(device), model_kwargs={"dtype": dtype})
        model.encode(texts[:8])
        encoders |= {_label("sentence-transformers", dtype, n): partial(model.encode, batch_size=n) for n in sizes}
    # The library sorts texts by length. Neighbours in that order are padded as they would be in the whole job.
    start = max(0, 2 * len(texts) // 3 - sizes[-1] // 2)
    sample = sorted(texts, key=len)[start : start + sizes[-1]]
    times = race({label: partial(encode, sample) for label, encode in encoders.items()}, rounds=2, warm_up=False)
    best = min(times, key=times.__getitem__)
    return best, encoders[best]


def embeddings(name: str, count: int, rounds: int = 2) -> Row:
    """With both models loaded."""
    encoder = load_encoder(name)
    peer, encode = best_sentence_transformer(name, invented_pairs(count, seed=rounds))

    def embed(texts: Sequence[str]) -> None:
        with no_trace():
            encoder.embed(texts)

    def on_new_texts(job: Callable[[list[str]], object]) -> Callable[[], object]:
        """A library that prepares for each shape would look faster than it is on the same texts again."""
        batches = iter([invented_pairs(count, seed) for seed in range(rounds)])
        return lambda: job(next(batches))

    embed(invented_pairs(8))
    times = race({"ours": on_new_texts(embed), peer: on_new_texts(encode)}, rounds=rounds, warm_up=False)
    return Row(f"Sentence embeddings, {count} pairs", times["ours"], peer, times[peer])


def prefix_step(name: str, count: int, rounds: int = 2) -> Row:
    """The peer has the same prefix in its attention, and its batches are sorted by length."""
    device, encoder, texts = choose_device(), load_encoder(name, tunable=True), invented_pairs(count)
    prefix = torch.randn(encoder.prefix_shape(_PREFIX_LENGTH), device=device, requires_grad=True)

    def descend(vectors: Tensor) -> None:
        vectors.square().mean().backward()

    def theirs(peer: LibraryRuntime, size: int) -> None:
        pieces = sorted(peer.token_ids(texts), key=len)
        for start in range(0, len(pieces), size):
            descend(peer.vectors(pieces[start : start + size], (-1,), prefix))

    peers: dict[str, Callable[[], object]] = {}
    for dtype in _dtypes(device):
        peer = LibraryRuntime(name, resolve(name), "", device)
        peer.dtype = dtype
        peers |= {_label("transformers", dtype, size): partial(theirs, peer, size) for size in _batch_sizes(device)[:3]}
    jobs = {"ours": lambda: descend(encoder.pool(encoder.tokenize(texts, prefix), prefix=prefix)), **peers}
    times = race(jobs, rounds=rounds, warm_up=False)
    best = min(peers, key=times.__getitem__)
    return Row(f"Prefix-tuning step, {count} pairs", times["ours"], best, times[best])


def _dtypes(device: torch.device) -> tuple[torch.dtype, ...]:
    return (torch.float32, torch.bfloat16) if has_fast_bfloat16(device) else (torch.float32,)


def _batch_sizes(device: torch.device) -> tuple[int, ...]:
    return (8, 16, 32, 64) if device.type == "cpu" else (32, 128, 512)


def _label(library: str, dtype: torch.dtype, size: int) -> str:
    return f"{library} in {str(dtype).removeprefix('torch.')}, batches of {size}"
