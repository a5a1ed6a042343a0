"""Paper B: the Single and Dual Encoder, each with or without masked hard instance mining."""

import math
from collections.abc import Sequence
from typing import ClassVar, TypeVar

import numpy as np
import torch
from torch import Tensor

from lowtone.features.instance import Array, Instance
from lowtone.features.text.encoders import Encoder, default_encoder, load_encoder, unit_length
from lowtone.features.text.instances import pairs, sentences
from lowtone.features.text.language import foreign_language, study_languages
from lowtone.models.dual_encoder.mining import Mining
from lowtone.models.dual_encoder.network import BagRegressor
from lowtone.models.dual_encoder.prefix_tuning import PrefixTuner
from lowtone.models.dual_encoder.settings import (
    PAPER_MASKS,
    PAPER_PREFIX,
    PAPER_TRAINING,
    DualMiningSettings,
    DualSettings,
    MiningSettings,
    SingleSettings,
)
from lowtone.models.dual_encoder.training import BagObjective, prepare
from lowtone.models.estimator import Bag, Estimator, Fit, Parts, Presets, Task
from lowtone.progress import log
from lowtone.storage.state import State
from lowtone.study import Interview, Modality
from lowtone.training.device import choose_device
from lowtone.training.loop import fit

S = TypeVar("S", bound=SingleSettings)

_BETWEEN_SEEDS = 1_000_003  # so that no attempt repeats another --seed's


class _AttentionEstimator(Estimator[S]):
    ranks_by_weight = True

    _languages: list[str]
    _encoders: list[Encoder]  # the sentence encoder, then the Dual Encoder's prefix encoder
    _prefix: Tensor | None = None
    _network: BagRegressor
    _mean: float
    _spread: float
    _masks: tuple[float, float] | None = None

    def modalities(self) -> tuple[Modality, ...]:
        return ("text",)

    def fetch(self, language: str) -> None:
        self._choose_encoders([language])

    def encode(self, interviews: Sequence[Interview]) -> None:
        self._choose_encoders(study_languages(interviews))
        self._encoders[0].embed([item.text or "" for i in interviews for item in self._instances(i)])

    def fit(self, task: Task) -> Fit:
        """Section 3: the donor is trained without masks, and then a receiver for each size of mask."""
        interviews = [*task.train, *task.dev]
        self._choose_encoders(study_languages(interviews))
        texts = [[item.text or "" for item in self._instances(interview)] for interview in interviews]
        result = Fit({})
        if isinstance(self.settings, DualSettings):
            result.curves["prefix"] = self._tune_prefix(task, texts, self.settings)
        bags = [torch.from_numpy(bag).to(choose_device()) for bag in self._embed(texts)]

        def start(seed: int) -> BagRegressor:
            torch.manual_seed(seed)
            network = self._new_network(self._encoders)
            prepare(network, torch.cat(bags[: len(task.train)]), self.settings)
            return network

        def train(
            stage: str, network: BagRegressor, seed: int, mining: tuple[Mining, Tensor] | None = None
        ) -> BagObjective:
            objective = BagObjective(
                network,
                task,
                self.settings,
                lambda batch: torch.cat([bags[index] for index in batch]),
                [len(bag) for bag in bags],
                mining,
            )
            checkpoint = task.checkpoint(f"{len(self._encoders)}-encoder-{stage.replace(' ', '-')}")
            history = fit(network, objective, self.settings.schedule(), seed=seed, checkpoint=checkpoint, label=stage)
            result.curves[stage] = history.curve
            return objective

        # Attention may settle early on the wrong instances and never leave them, which shows on dev.
        seeds = [task.seed + number * _BETWEEN_SEEDS for number in range(self.settings.attempts)]
        donors = {
            seed: train(f"unmasked {number}" if number > 1 else "unmasked", start(seed), seed)
            for number, seed in enumerate(seeds, 1)
        }
        seed = min(seeds, key=lambda seed: donors[seed].dev_error())
        trained = donors[seed]
        if isinstance(self.settings, MiningSettings):
            attention, receivers = trained.train_attention(), {}
            for top, random in self.settings.masks:
                network = start(seed)
                if self.settings.inherit:
                    network.project.load_state_dict(trained.network.project.state_dict())
                mining = Mining(top, random, self.settings.soft_mask or math.inf, self.settings.mask_pool)
                receivers[top, random] = train(f"receiver {top:g} {random:g}", network, seed, (mining, attention))
            self._masks = min(receivers, key=lambda masks: receivers[masks].dev_error())
            trained = receivers[self._masks]
            log.debug(f"Masks chosen on dev: {self._masks[0]:.0%} top, {self._masks[1]:.0%} random.")
        result.held_out["text",] = {i.id: float(s) for i, s in zip(task.dev, trained.dev_scores(), strict=True)}
        self._mean, self._spread = float(task.values(task.train).mean()), trained.spread
        self._network = trained.network.cpu()
        # Evidence is measured from the training mean, also where the network learned the labels as they are.
        self._network.head.bias.data += (trained.centre - self._mean) / self._spread
        return result

    def bags(self, interviews: Sequence[Interview]) -> list[Bag]:
        doubts = [foreign_language(interview, self._languages) for interview in interviews]
        instances = [[] if doubt else self._instances(i) for i, doubt in zip(interviews, doubts, strict=True)]
        features = self._embed([[item.text or "" for item in bag] for bag in instances])
        return [
            Bag(bag, list(rows), (doubt,) if doubt else ())
            for bag, rows, doubt in zip(instances, features, doubts, strict=True)
        ]

    @torch.no_grad()
    def explain(self, bag: Bag) -> Parts:
        embeddings = torch.from_numpy(np.stack(bag.features))
        weights, scores = (
            row[0].double().numpy() for row in self._network(embeddings, torch.tensor([len(embeddings)]))
        )
        weights /= weights.sum()
        return Parts(self._mean, weights, weights * scores * self._spread)

    def state(self) -> State:
        tensors = {name: value.numpy() for name, value in self._network.state_dict().items()}
        if self._prefix is not None:
            tensors["prefix"] = self._prefix.cpu().numpy()
        facts = {
            "mean": self._mean,
            "spread": self._spread,
            "languages": self._languages,
            "masks": self._masks,
            "encoders": [encoder.name for encoder in self._encoders],
        }
        return State(facts, tensors, {encoder.name: encoder.revision for encoder in self._encoders})

    def restore(self, state: State) -> None:
        facts = state.facts
        self._mean, self._spread, self._languages = facts["mean"], facts["spread"], facts["languages"]
        self._masks = facts["masks"]
        self._encoders = [
            load_encoder(name, state.encoders[name], tunable=number > 0)
            for number, name in enumerate(facts["encoders"])
        ]
        tensors = {_present_name(name): torch.tensor(value) for name, value in state.tensors.items()}
        if isinstance(self.settings, DualSettings):
            self._prefix = tensors.pop("prefix").to(choose_device())
        self._network = self._new_network(self._encoders).cpu().eval()
        self._network.load_state_dict(tensors)

    def _choose_encoders(self, languages: list[str]) -> None:
        self._languages = languages
        self._encoders = [load_encoder(self.settings.sentence_encoder or default_encoder("sentence", languages))]
        if isinstance(self.settings, DualSettings):
            name = self.settings.prefix_encoder or default_encoder("prefix", languages)
            self._encoders.append(load_encoder(name, tunable=True))

    def _tune_prefix(self, task: Task, texts: list[list[str]], settings: DualSettings) -> list[tuple[float, float]]:
        torch.manual_seed(task.seed)
        encoder = self._encoders[1]
        tuner = PrefixTuner(encoder, settings.prefix_length, self._new_network([encoder])).to(encoder.device)
        tuner.prefix.rate_factor = settings.prefix_learning_rate / settings.learning_rate  # type: ignore[attr-defined]
        history = tuner.tune(task, texts, settings.of_prefix_stage())
        self._prefix = tuner.prefix.detach()
        return history.curve

    def _instances(self, interview: Interview) -> list[Instance]:
        return (pairs if self.settings.instances == "pairs" else sentences)(interview)

    def _embed(self, bags: Sequence[Sequence[str]]) -> list[Array]:
        texts = [text for bag in bags for text in bag]
        blocks = [unit_length(self._encoders[0].embed(texts))]
        blocks += [encoder.embed(texts, prefix=self._prefix) for encoder in self._encoders[1:]]
        return np.split(np.hstack(blocks), np.cumsum([len(bag) for bag in bags]))[:-1]

    def _new_network(self, encoders: Sequence[Encoder]) -> BagRegressor:
        widths, settings = [encoder.width for encoder in encoders], self.settings
        return BagRegressor(widths, settings.width, settings.dropout, settings.attention_rate).to(choose_device())


def _present_name(stored: str) -> str:
    """Model folders of version 1 name the two LSTMs differently."""
    return stored.replace("onward.", "lstm.ahead.").replace("backward.", "lstm.back.")


class SingleEncoder(_AttentionEstimator[SingleSettings]):
    description = "Single Encoder: a frozen sentence encoder, a BiLSTM and attention pooling"
    settings_type = SingleSettings
    presets: ClassVar[Presets] = {"paper": PAPER_TRAINING}


class SingleEncoderMhim(_AttentionEstimator[MiningSettings]):
    description = f"{SingleEncoder.description}, trained with masked hard instance mining"
    settings_type = MiningSettings
    presets: ClassVar[Presets] = {"paper": PAPER_TRAINING | PAPER_MASKS}


class DualEncoder(_AttentionEstimator[DualSettings]):
    description = "Dual Encoder: a prefix-tuned encoder and a frozen sentence encoder, a BiLSTM and attention pooling"
    settings_type = DualSettings
    presets: ClassVar[Presets] = {"paper": PAPER_TRAINING | PAPER_PREFIX}


class DualEncoderMhim(_AttentionEstimator[DualMiningSettings]):
    description = f"{DualEncoder.description}, trained with masked hard instance mining"
    settings_type = DualMiningSettings
    presets: ClassVar[Presets] = {"paper": PAPER_TRAINING | PAPER_PREFIX | PAPER_MASKS}
