"""Whisper's decoder, one token at a time for a batch of windows."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from lowtone.speech.recognition.cross_attention import CompactMemory, PlainMemory
from lowtone.speech.recognition.merging import Runs
from lowtone.speech.recognition.whisper_encoder import Checkpoint, Layer, attend


class DecoderLayer(Layer):
    def __init__(self, checkpoint: Checkpoint, name: str) -> None:
        super().__init__(checkpoint, name, few_rows=True)
        self.sound_norm = checkpoint.norm(f"{name}.encoder_attn_layer_norm")
        self.sound_queries = checkpoint.linear(f"{name}.encoder_attn.q_proj", few_rows=True)
        self.sound_memory = checkpoint.linear(f"{name}.encoder_attn.k_proj", f"{name}.encoder_attn.v_proj")
        self.sound_out = checkpoint.linear(f"{name}.encoder_attn.out_proj", few_rows=True)


class WhisperDecoder:
    """The weights alone; a `Decoding` holds what changes."""

    def __init__(self, checkpoint: Checkpoint, alignment_heads: Sequence[Sequence[int]]) -> None:
        """`alignment_heads` are the (layer, head) pairs whose attention follows the words in time."""
        count = checkpoint.config["decoder_layers"]
        self.layers = [DecoderLayer(checkpoint, f"decoder.layers.{number}") for number in range(count)]
        self.aligning = [[head for layer, head in alignment_heads if layer == number] for number in range(count)]
        self.embeddings = checkpoint.tensor("decoder.embed_tokens.weight")
        self.positions = checkpoint.tensor("decoder.embed_positions.weight")
        self.norm = checkpoint.norm("decoder.layer_norm")
        vocabulary = checkpoint.tensor("proj_out.weight") if checkpoint.has("proj_out.weight") else self.embeddings
        self.logits = checkpoint.product(vocabulary, None, few_rows=True)


class Decoding:
    def __init__(self, decoder: WhisperDecoder, windows: Sequence[Runs]) -> None:
        """Each window is the encoder's output. All have equally many frames."""
        sizes = pad_sequence([window.sizes for window in windows], batch_first=True)
        memory = CompactMemory if sizes.is_cpu else PlainMemory
        self._decoder = decoder
        self._sound = [memory([layer.sound_memory(states) for states, _ in windows], sizes) for layer in decoder.layers]
        self._run_of_frame = torch.stack([torch.repeat_interleave(window.sizes.long()) for window in windows])[:, None]
        self._run_size = sizes[:, None].gather(2, self._run_of_frame)
        self._past: list[Tensor] = []  # for each layer: (keys and values, batch, heads, tokens, head width)

    def step(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Take one more token for each window.

        Returns what `logits` needs for the next one, and where the aligning heads listen: (batch, heads, frames).
        """
        decoder, past, listening = self._decoder, self._past, []
        x = (decoder.embeddings[tokens] + decoder.positions[past[0].shape[3] if past else 0])[:, None]
        self._past = []
        for number, (layer, sound) in enumerate(zip(decoder.layers, self._sound, strict=True)):
            projected = layer.project(x)
            self._past.append(torch.cat([past[number], projected[1:]], dim=3) if past else projected[1:])
            x = layer.add_attended(x, attend(projected[0], *self._past[-1]))
            read, weights = sound.attend(layer.sound_queries(layer.sound_norm(x)))
            x = layer.feed_forward(layer.sound_out(read).add_(x))
            if decoder.aligning[number]:
                listening.append(weights[:, decoder.aligning[number]])
        return x[:, 0], torch.cat(listening, dim=1).take_along_dim(self._run_of_frame, 2) / self._run_size

    def logits(self, state: Tensor) -> Tensor:
        return self._decoder.logits(self._decoder.norm(state)).float()

    def keep(self, rows: list[int]) -> None:
        """Go on with these rows of the batch only."""
        self._past = [past[:, rows] for past in self._past]
        self._run_of_frame, self._run_size = self._run_of_frame[rows], self._run_size[rows]
        for sound in self._sound:
            sound.keep(rows)
