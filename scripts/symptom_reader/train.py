"""Train the symptom reader: low-rank updates to a small pretrained encoder, and one linear layer on its mean token.

python scripts/symptom_reader/train.py ENCODER FOLDER/tuned.safetensors [EPOCHS] [RATE]
"""

import sys
import time

import torch
from examples import Examples
from rows import KINDS, Row
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from lowtone.features.symptoms.reader import LEVELS, OUTPUTS
from lowtone.pretrained import read_weights, resolve
from lowtone.results.assessment import SYMPTOMS

RANK, BATCH, SEED = 16, 32, 0


class LowRank(nn.Module):
    def __init__(self, frozen: nn.Linear) -> None:
        super().__init__()
        self.frozen = frozen.bfloat16()
        self.down = nn.Parameter(torch.randn(RANK, frozen.in_features) * frozen.in_features**-0.5)
        self.up = nn.Parameter(torch.zeros(frozen.out_features, RANK))

    def forward(self, x: Tensor) -> Tensor:
        x = x.bfloat16()
        return torch.addmm(self.frozen(x).flatten(0, -2), (x @ self.down.T).flatten(0, -2), self.up.T).unflatten(
            0, x.shape[:-1]
        )


def loss(outputs: Tensor, rows: list[Row]) -> Tensor:
    kind, topic, reported, level, risk = outputs.float().split(list(OUTPUTS.values()), 1)
    levels = torch.tensor([[row.levels.get(name, torch.nan) for name in SYMPTOMS] for row in rows], dtype=torch.float)
    named = ~levels.isnan()
    own = named.any(1)
    wanted = torch.tensor([float(row.level) for row in rows])
    # Neighbouring levels share a little of the target, since the labels themselves are that uncertain.
    target = (-2.5 * (torch.tensor(LEVELS) - wanted[:, None]).abs()).softmax(1)
    kinds = torch.tensor([KINDS.index(row.kind) for row in rows])
    binary = functional.binary_cross_entropy_with_logits
    return (
        functional.cross_entropy(kind, kinds, reduction="sum", label_smoothing=0.03) * 1.5
        + binary(topic[own], named[own].float(), reduction="sum") * 0.7
        + binary(reported[named], (levels[named] > 0).float(), reduction="sum")
        + functional.cross_entropy(level[own], target[own], reduction="sum")
        + binary(risk[:, 0], torch.tensor([0.99 if row.risk else 0.002 for row in rows]), reduction="sum") * 2
    ) / len(rows)


def main(name: str, out: str, epochs: int = 6, rate: float = 1.5e-3) -> None:
    torch.manual_seed(SEED)
    snapshot, examples = resolve(name), Examples(SEED)
    tokenizer = AutoTokenizer.from_pretrained(snapshot.folder)
    encoder = AutoModel.from_pretrained(snapshot.folder, add_pooling_layer=False).requires_grad_(False).eval()
    updates = {path: LowRank(layer) for path, layer in encoder.named_modules() if isinstance(layer, nn.Linear)}
    for path, update in updates.items():
        encoder.set_submodule(path, update)
    head = nn.Linear(encoder.config.hidden_size, sum(OUTPUTS.values()))
    learned = [*head.parameters(), *(part for update in updates.values() for part in (update.down, update.up))]
    optimiser = torch.optim.AdamW(learned, weight_decay=0.05, fused=True)
    steps = epochs * (len(examples.epoch()) // BATCH + 1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps, pct_start=0.08, anneal_strategy="linear")
    for epoch in range(epochs):
        rows, total = examples.epoch(), 0.0
        ids = [tokenizer(*filter(None, [row.question]), row.text)["input_ids"] for row in rows]
        order = sorted(range(len(rows)), key=lambda index: len(ids[index]) + 3 * examples.random.random())
        batches = [order[start : start + BATCH] for start in range(0, len(order), BATCH)]
        for batch in examples.random.sample(batches, len(batches)):
            padded = tokenizer.pad({"input_ids": [ids[index] for index in batch]}, return_tensors="pt")
            with torch.autocast("cpu", torch.bfloat16):
                states = encoder(**padded).last_hidden_state.float()
            real = padded["attention_mask"][..., None]
            pooled = functional.dropout((states * real).sum(1) / real.sum(1), 0.1)
            error = loss(head(pooled), [rows[index] for index in batch])
            optimiser.zero_grad()
            error.backward()
            nn.utils.clip_grad_norm_(learned, 1.0)
            optimiser.step()
            schedule.step()
            total += error.item() / len(batches)
        print(f"epoch {epoch + 1}: loss {total:.3f}, {time.process_time():.0f} s", flush=True)
    published = list(read_weights(snapshot))
    tensors = {"head.weight": head.weight, "head.bias": head.bias}
    for path, update in updates.items():
        (weight,) = (each for each in published if each.endswith(f"{path}.weight"))
        tensors |= {f"{weight}.down": update.down, f"{weight}.up": update.up}
    metadata = {"encoder": name, "revision": snapshot.revision}
    save_file({key: value.detach().half() for key, value in tensors.items()}, out, metadata)


if __name__ == "__main__":
    main(*sys.argv[1:3], *map(int, sys.argv[3:4]), *map(float, sys.argv[4:]))
