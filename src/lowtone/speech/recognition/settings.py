"""What a Whisper model's files say about decoding. Fine-tunes leave out much, or keep it in older places."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from tokenizers import Tokenizer

from lowtone.errors import InputError
from lowtone.pretrained import Snapshot, read_tokenizer

_MULTILINGUAL_VOCABULARY = 51865  # English-only models have one token fewer


@dataclass(frozen=True)
class DecodingSettings:
    tokenizer: Tokenizer
    start: int
    languages: dict[str, int]  # from codes to tokens; empty for an English-only model
    language: str | None  # the one that a fine-tune was made for
    task: list[int]  # the tokens between the language and the words
    ends: list[int]
    never: list[int]
    not_first: list[int]
    alignment_heads: list[tuple[int, int]]  # the (layer, head) pairs whose attention follows the words in time


@lru_cache(maxsize=2)
def decoding_settings(snapshot: Snapshot) -> DecodingSettings:
    """It refuses a model that is not Whisper. Free of torch where the model has a tokenizer.json."""
    config, generation = snapshot.json("config.json"), snapshot.json("generation_config.json")
    if config.get("model_type") != "whisper":
        raise InputError(f"{snapshot.folder} is not a Whisper model in transformers' format. Name a Whisper model.")
    stated, tokenizer = generation or config, read_tokenizer(snapshot)
    names = [tokenizer.id_to_token(token) for token in range(config["vocab_size"])]
    special = {name[2:-2]: token for token, name in enumerate(names) if name and name[:2] + name[-2:] == "<||>"}

    def token(setting: str, name: str) -> list[int]:
        found = special.get(name, []) if stated.get(setting) is None else stated[setting]
        return found if isinstance(found, list) else [found]

    start, ends = token("decoder_start_token_id", "startoftranscript"), token("eos_token_id", "endoftext")
    if not (start and ends):
        raise InputError(f"{snapshot.folder} does not say how a transcript starts and ends. Name a Whisper model.")
    languages, task = {}, []
    if stated.get("is_multilingual", "lang_to_id" in stated or len(names) >= _MULTILINGUAL_VOCABULARY):
        languages = {name.strip("<|>"): token for name, token in (stated.get("lang_to_id") or {}).items()}
        languages = languages or {name: token for name, token in special.items() if re.fullmatch("[a-z]{2,3}", name)}
        transcribe = (stated.get("task_to_id") or special).get("transcribe")
        task = [] if transcribe is None else [transcribe]
    not_words = {*special.values(), *(token for token, name in enumerate(names) if name is None)}
    return DecodingSettings(
        tokenizer,
        start[0],
        languages,
        _stored_language(generation, config, languages),
        task + token("no_timestamps_token_id", "notimestamps"),
        ends,
        sorted((not_words - {*ends}) | {*_within(stated.get("suppress_tokens"), len(names))}),
        _within(stated.get("begin_suppress_tokens"), len(names)),
        _alignment_heads(stated.get("alignment_heads"), config["decoder_layers"], config["decoder_attention_heads"]),
    )


def _within(tokens: list[int] | None, count: int) -> list[int]:
    return [token for token in tokens or () if 0 <= token < count]


def _stored_language(generation: Mapping[str, Any], config: Mapping[str, Any], languages: dict[str, int]) -> str | None:
    if languages and isinstance(name := generation.get("language"), str):
        if (code := name.lower().strip("<|>")) not in languages:
            from transformers.models.whisper.tokenization_whisper import TO_LANGUAGE_CODE

            code = TO_LANGUAGE_CODE.get(code, "")
        return code if code in languages else None
    own = generation.get("forced_decoder_ids")
    forced = dict(own or config.get("forced_decoder_ids") or ()).get(1)
    code = next((code for code, token in languages.items() if token == forced), "")
    # OpenAI's config.json says English, and fine-tunes for other languages inherit that.
    return None if code == "en" and not own else code or None


def _alignment_heads(stated: list[list[int]] | None, layers: int, heads: int) -> list[tuple[int, int]]:
    """Where none are stated, or those of a larger teacher, OpenAI's own rule holds: the later half of the layers."""
    if stated and all(layer < layers and head < heads for layer, head in stated):
        return [(layer, head) for layer, head in stated]
    return [(layer, head) for layer in range(layers // 2, layers) for head in range(heads)]
