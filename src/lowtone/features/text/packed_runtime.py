"""lowtone's own runtime for plain BERT-family encoders, which starts and runs faster than the library.

It takes a model only if it knows every setting in the model's files. tests/pretrained compares it with the library.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from tokenizers import BertWordPieceTokenizer, Tokenizer
from torch import Tensor

from lowtone.errors import InputError
from lowtone.nn.adapter import Adapted
from lowtone.nn.text_encoder import FAMILIES, TextEncoder, first_position
from lowtone.pretrained import Snapshot, agrees, read_tokenizer, read_weights

Text = str | tuple[str, str]  # two strings are encoded as the tokenizer's own pair

# Layers spared 8-bit products. Rounding in a tuned encoder's first layers moves scores more than in any others.
_EXACT_WHEN_ADAPTED = 2

# For each file, the values that a setting must have where it is given.
_NETWORK = {
    "hidden_act": "gelu",
    "activation": "gelu",
    "position_embedding_type": "absolute",
    "relative_attention_num_buckets": 32,
    "is_decoder": False,
    "is_causal": False,
    "sinusoidal_pos_embds": False,
    "pruned_heads": {},
    "auto_map": None,
    "quantization_config": None,
}
_TRANSFORMER_MODULE = {
    "do_lower_case": False,
    "transformer_task": "feature-extraction",
    "module_output_name": "token_embeddings",
    "modality_config": {"text": {"method": "forward", "method_output_name": "last_hidden_state"}},
}
_WORDPIECE = {"do_lower_case": True, "strip_accents": None, "tokenize_chinese_chars": True}
_TOKENIZER_OF = {
    "bert": "Bert",
    "distilbert": "DistilBert",
    "mpnet": "MPNet",
    "roberta": "Roberta",
    "xlm-roberta": "XLMRoberta",
}


@dataclass(frozen=True)
class EncoderSetup:
    """The pooling and the length limit that a model's files ask for."""

    first_token: bool  # else the mean of the tokens
    most_tokens: int | None


def first_format_setup(snapshot: Snapshot) -> EncoderSetup:
    """What lowtone 0.1 saw of a model, which the models that it trained depend on."""
    first_token = bool(snapshot.json("1_Pooling/config.json").get("pooling_mode_cls_token"))
    return EncoderSetup(first_token, snapshot.json("sentence_bert_config.json").get("max_seq_length"))


def plain_setup(snapshot: Snapshot) -> EncoderSetup | None:
    """None for a model with anything unusual, which the library must run."""
    config, modules = snapshot.json("config.json"), snapshot.json("modules.json")
    module = snapshot.json("sentence_bert_config.json") if modules else {}
    pooling = snapshot.json("1_Pooling/config.json") if modules else {}
    modes = [pooling["pooling_mode"]] if "pooling_mode" in pooling else _flagged_modes(pooling)
    whole = snapshot.json("config_sentence_transformers.json")
    chain = " ".join(f"{m['path']}:{re.sub(r'^sentence_transformers[.].*[.]', '', m['type'])}" for m in modules)
    plain = (
        config.get("model_type") in _TOKENIZER_OF
        and agrees(config, _NETWORK)
        and not any("Causal" in name for name in config.get("architectures") or ())
        and re.fullmatch(r"(:Transformer 1_Pooling:Pooling( \w+:Normalize)?)?", chain)
        and bool(module) == bool(modules)
        and module.keys() <= {"max_seq_length", *_TRANSFORMER_MODULE}
        and agrees(module, _TRANSFORMER_MODULE)
        and modes in (["mean"], ["cls"])
        and pooling.get("include_prompt", True)
        and agrees(whole, {"default_prompt_name": None, "truncate_dim": None, "model_type": "SentenceTransformer"})
        and not snapshot.has("adapter_config.json")
        and _has_plain_tokenizer(snapshot, config)
    )
    if not plain:
        return None
    stated = snapshot.json("tokenizer_config.json").get("model_max_length")
    positions = config.get("max_position_embeddings", 512) - first_position(config)
    return EncoderSetup(
        modes == ["cls"], module.get("max_seq_length") or (stated if stated and stated < positions else None)
    )


def _flagged_modes(pooling: Mapping[str, Any]) -> list[str]:
    short = {"pooling_mode_cls_token": "cls", "pooling_mode_mean_tokens": "mean"}
    return [short.get(name, name) for name, on in pooling.items() if on and name.startswith("pooling_mode_")] or [
        "mean"
    ]


def _has_plain_tokenizer(snapshot: Snapshot, config: Mapping[str, Any]) -> bool:
    """transformers builds a tokenizer from its class and settings, and those may contradict tokenizer.json."""
    settings = snapshot.json("tokenizer_config.json")
    kind = settings.get("tokenizer_class") or config.get("tokenizer_class") or _TOKENIZER_OF[config["model_type"]]
    kind = re.sub("Tokenizer(Fast)?$", "", kind)
    added = settings.get("added_tokens_decoder", {}).values()
    if (
        any(snapshot.has(name) for name in ("chat_template.jinja", "added_tokens.json"))
        or not agrees(settings, {"chat_template": None, "auto_map": None})
        or any(settings.get(name) for name in ("additional_special_tokens", "extra_special_tokens"))
        or not all(token.get("special") for token in added)
    ):
        return False
    if not snapshot.has("tokenizer.json"):
        usual = {f"{name}_token": f"[{name.upper()}]" for name in ("unk", "cls", "sep")}
        usual_settings = agrees(settings, {**_WORDPIECE, **usual, "do_lower_case": settings.get("do_lower_case")})
        return kind in ("Bert", "DistilBert") and snapshot.has("vocab.txt") and usual_settings
    if kind in ("PreTrained", "TokenizersBackend"):  # they are tokenizer.json itself
        return True
    return _is_what_its_class_builds(snapshot.json("tokenizer.json"), kind, settings)


def _is_what_its_class_builds(stored: Mapping[str, Any], kind: str, settings: Mapping[str, Any]) -> bool:
    normalizer, splitter = stored.get("normalizer") or {}, stored.get("pre_tokenizer") or {}
    if not stored.get("post_processor"):
        return False
    if kind in ("Bert", "DistilBert", "MPNet"):
        lower, accents, chinese = (settings.get(name, usual) for name, usual in _WORDPIECE.items())
        built = {"lowercase": lower, "strip_accents": accents, "handle_chinese_chars": chinese, "clean_text": True}
        return normalizer == {"type": "BertNormalizer", **built} and splitter == {"type": "BertPreTokenizer"}
    if kind == "Roberta":
        built = {"type": "ByteLevel", "add_prefix_space": settings.get("add_prefix_space", False), "use_regex": True}
        return not normalizer and bool(splitter) and agrees(splitter, built)
    return (
        kind == "XLMRoberta"
        and normalizer.get("type") == "Precompiled"
        and [step["type"] for step in splitter.get("pretokenizers", ())] == ["WhitespaceSplit", "Metaspace"]
        and settings.get("add_prefix_space", True)
    )


class PackedRuntime:
    """The weights are read only when a text is not in the cache."""

    def __init__(
        self,
        snapshot: Snapshot,
        setup: EncoderSetup,
        prompt: str,
        device: torch.device,
        dtype: torch.dtype,
        adapter: Path | None,
    ) -> None:
        self._snapshot, self._setup, self._prompt, self._adapter = snapshot, setup, prompt, adapter
        self._config, self._device, self.dtype = snapshot.json("config.json"), device, dtype
        if self._config.get("model_type") not in FAMILIES:
            raise InputError(f"{snapshot.folder} is not the encoder that this model was trained with.")
        self.pads = device.type != "cpu"
        self.width: int = self._config.get("hidden_size") or self._config["dim"]
        self.depth: int = self._config.get("num_hidden_layers") or self._config["n_layers"]

    @cached_property
    def _network(self) -> TextEncoder:
        weights: Mapping[str, Tensor] = read_weights(self._snapshot)
        exact_layers = 0
        if self._adapter:
            weights, exact_layers = Adapted(weights, self._adapter), _EXACT_WHEN_ADAPTED
        try:
            return TextEncoder(self._config, weights, self._device, self.dtype, exact_layers=exact_layers)
        except KeyError as error:
            raise InputError(f"{self._snapshot.folder} lacks the weights {error}. Name another encoder.") from error

    def most_tokens(self, prefix_length: int) -> int:
        room = self._network.max_tokens - prefix_length
        return min(self._setup.most_tokens or room, room)

    def prefix_heads(self) -> tuple[int, int]:
        return self._network.heads, self.width // self._network.heads

    def token_ids(self, texts: Sequence[Text]) -> list[list[int]]:
        prompt = self._prompt
        led = [prompt + text if isinstance(text, str) else (prompt + text[0], text[1]) for text in texts]
        return [encoding.ids for encoding in self._tokenizer.encode_batch_fast(led)]

    def vectors(self, pieces: Sequence[list[int]], layers: Sequence[int], prefix: Tensor | None) -> Tensor:
        return self._network(pieces, layers=layers, first_token=self._setup.first_token, prefix=prefix).flatten(1)

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        snapshot = self._snapshot
        if snapshot.has("vocab.txt") and not snapshot.has("tokenizer.json"):
            lowercase = snapshot.json("tokenizer_config.json").get("do_lower_case", True)
            wordpiece = BertWordPieceTokenizer(str(snapshot.folder / "vocab.txt"), lowercase=lowercase)
            tokenizer = Tokenizer.from_str(wordpiece.to_str())
        else:
            tokenizer = read_tokenizer(snapshot)
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True  # "</s>" in an interview stays text
        return tokenizer
