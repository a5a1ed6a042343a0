"""Convert a SmolLM2 model for llama.cpp, whose conda-forge package has no converter: write_gguf.py MODEL FILE."""

import json
import sys
from pathlib import Path

import gguf
from safetensors.torch import load_file

from lowtone.pretrained import resolve
from lowtone.storage import atomic_file


def add_shape(writer: gguf.GGUFWriter, config: dict) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    marks = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in marks else gguf.TokenType.NORMAL for token in tokens])
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def add_weights(writer: gguf.GGUFWriter, folder: Path, config: dict) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head = config["hidden_size"] // config["num_attention_heads"]
    for name, tensor in load_file(folder / "model.safetensors").items():
        weight, stored_as = tensor.float().numpy(), names.get_name(name, try_suffixes=(".weight",))
        if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates neighbouring channels, not the two halves
            weight = weight.reshape(-1, 2, head // 2, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if weight.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(stored_as, gguf.quantize(weight, kind), raw_dtype=kind)


def convert(model: str, path: Path) -> None:
    folder = resolve(model).folder
    config = json.loads((folder / "config.json").read_bytes())
    with atomic_file(path, overwrite=True) as draft:
        writer = gguf.GGUFWriter(draft, "llama")
        add_shape(writer, config)
        add_tokenizer(writer, folder)
        add_weights(writer, folder, config)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()


if __name__ == "__main__":
    convert(sys.argv[1], Path(sys.argv[2]))
