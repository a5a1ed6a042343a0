import re
from difflib import SequenceMatcher

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from small_models import demo_study
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from lowtone.pretrained import Snapshot, resolve
from lowtone.readers.audio.stream import stream_audio
from lowtone.readers.transcripts.notices import collected_notices
from lowtone.speech.activity import RATE
from lowtone.speech.catalogue import whisper_name
from lowtone.speech.recognition import whisper as recogniser
from lowtone.speech.recognition.cross_attention import CompactMemory, PlainMemory
from lowtone.speech.recognition.few_rows import FewRowsLinear
from lowtone.speech.recognition.merging import Runs, merge
from lowtone.speech.recognition.whisper import Heard, _Draft, align, load_whisper, looping_tail
from lowtone.speech.recognition.whisper_decoder import Decoding, WhisperDecoder
from lowtone.speech.recognition.whisper_encoder import WINDOW, Checkpoint, WhisperEncoder, attend
from lowtone.speech.recognition.words import pack, recognise
from lowtone.speech.rows import Word
from lowtone.speech.track import CELL, CELL_SECONDS, Track

CPU = torch.device("cpu")


@torch.inference_mode()
@pytest.mark.parametrize("bands", [80, 128])
def test_the_network_equals_transformers(tmp_path, monkeypatch, bands):
    from transformers import WhisperConfig, WhisperFeatureExtractor, WhisperForConditionalGeneration

    monkeypatch.setenv("LOWTONE_PRECISION", "float32")
    torch.manual_seed(0)
    sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 64}
    sizes = {f"{part}_{name}": size for part in ("encoder", "decoder") for name, size in sizes.items()}
    tokens = dict.fromkeys(("pad_token_id", "bos_token_id", "eos_token_id", "decoder_start_token_id"), 0)
    config = WhisperConfig(vocab_size=50, d_model=128, num_mel_bins=bands, init_std=0.1, **sizes, **tokens)
    theirs = WhisperForConditionalGeneration(config).eval()
    theirs.save_pretrained(tmp_path)
    sound, said = torch.randn(1, WINDOW) * torch.linspace(0, 0.1, WINDOW), torch.tensor([[3, 7, 11]])
    features = WhisperFeatureExtractor(bands)(sound.numpy(), sampling_rate=RATE, return_tensors="pt").input_features
    expected = theirs(features, decoder_input_ids=said)

    checkpoint = Checkpoint(Snapshot(tmp_path, ""), CPU)
    encoder = WhisperEncoder(checkpoint)
    *_, (states, sizes) = encoder.merged_states(sound[0], [1500, 1500])
    assert torch.equal(states, list(encoder.hidden_states(sound))[-1][0])
    torch.testing.assert_close(encoder.norm(states), expected.encoder_last_hidden_state[0], atol=2e-3, rtol=0)
    decoding = Decoding(WhisperDecoder(checkpoint, [(1, 0)]), [Runs(encoder.norm(states), sizes)])
    logits = torch.stack([decoding.logits(decoding.step(token)[0]) for token in said.T], dim=1)
    torch.testing.assert_close(logits, expected.logits, atol=0.03, rtol=0)


@pytest.mark.parametrize(("batch", "length"), [(1, 1500), (5, 96), (3, 1)])
def test_attention_in_parts_equals_torchs(batch, length):
    parts = torch.randn(3, batch, 3, length, 64, generator=torch.Generator().manual_seed(0)).bfloat16()
    bias = torch.linspace(0, 1, length)[None]
    found, expected = attend(*parts, bias.bfloat16()).float(), attend(*parts.float(), bias)
    torch.testing.assert_close(found, expected, atol=0.03, rtol=0)


@settings(deadline=None)
@given(st.lists(st.integers(1, 9), min_size=1, max_size=12))
def test_equal_frames_are_merged_first(lengths):
    sounds, lengths = torch.eye(len(lengths)), torch.tensor(lengths)
    frames = sounds.repeat_interleave(lengths, 0)
    runs = Runs(frames, torch.ones(len(frames)))
    for count in ((len(frames) + len(sounds)) // 2, len(sounds)):
        runs = merge(runs, runs.states, count)
    torch.testing.assert_close(runs, Runs(sounds, lengths.float()))


def test_merging_ends_on_states_that_are_not_numbers():
    frames = torch.tensor([[torch.nan], [torch.inf], [-torch.inf], [1.0]])
    assert merge(Runs(frames, torch.ones(4)), frames, 1).sizes.tolist() == [4]


@torch.inference_mode()
def test_merging_equal_frames_changes_nothing_that_the_decoder_gives(whisper, monkeypatch):
    monkeypatch.setenv("LOWTONE_PRECISION", "float32")
    checkpoint = Checkpoint(resolve(whisper_name(whisper)), CPU)
    encoder, decoder = WhisperEncoder(checkpoint), WhisperDecoder(checkpoint, [(1, 0)])
    lengths = torch.tensor([3, 1, 5, 2])
    sounds = torch.randn(4, checkpoint.config["d_model"], generator=torch.Generator().manual_seed(0))
    monkeypatch.setattr(encoder, "_frames", lambda _: sounds.repeat_interleave(lengths, 0)[None])
    windows = [list(encoder.merged_states(torch.zeros(1), [count] * 9))[-1] for count in (11, 4)]
    assert windows[1].sizes.tolist() == lengths.tolist()
    decoding = Decoding(decoder, [Runs(encoder.norm(states), sizes) for states, sizes in windows])
    for plain, merged in decoding.step(torch.tensor([7, 7])):
        torch.testing.assert_close(merged, plain, atol=0.01, rtol=0.01)


@pytest.mark.parametrize(("rows", "inputs", "outputs"), [(1, 16, 4), (5, 40, 7), (4, 5120, 9)])
def test_the_product_of_few_rows_equals_torchs(rows, inputs, outputs):
    random = torch.Generator().manual_seed(0)
    x, weight, bias = (
        torch.randn(*shape, generator=random) for shape in ((rows, inputs), (outputs, inputs), [outputs])
    )
    x[0], weight[0], weight[1] = 1e6, 1, 0  # the largest sum there can be, and no scale at all
    layer = FewRowsLinear(weight, bias, gelu=True)
    found, expected = layer(x[:, None])[:, 0], functional.gelu(functional.linear(x, weight, bias))
    assert ((found - expected).abs() <= 0.03 * x.norm(dim=1, keepdim=True)).all()
    assert torch.equal(layer(x[-1:]), found[-1:])


@pytest.mark.parametrize("precision", ["", "int8"])
def test_windows_side_by_side_keep_their_order_and_their_words(whisper, precision, monkeypatch):
    monkeypatch.setenv("LOWTONE_PRECISION", precision)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    monkeypatch.setattr(torch, "set_num_threads", lambda _: None)
    monkeypatch.setattr(recogniser, "_SMALLEST_GROUP", 1)
    interviews = demo_study().interviews[:3]
    sounds = [np.concatenate(list(stream_audio(each.audio, RATE)))[: 8 * RATE] for each in interviews]
    results, language = recogniser.Whisper(resolve(whisper_name(whisper)), CPU).recognise(sounds, None)
    assert language == "en"
    for interview, (words, whole) in zip(interviews, results, strict=True):
        said = re.findall(r"\w+", " ".join(turn.text for turn in interview.turns).lower())
        heard = re.findall(r"\w+", "".join(word.text for word in words).lower())
        assert whole and SequenceMatcher(None, said[: len(heard)], heard).ratio() > 0.7


def test_memory_in_eight_bits_equals_the_plain_one():
    random = torch.Generator().manual_seed(0)
    windows = [torch.randn(states, 256, generator=random) for states in (101, 7, 60)]
    sizes = pad_sequence([torch.randint(1, 9, (len(each),), generator=random).float() for each in windows], True)
    queries = torch.randn(2, 1, 128, generator=random) * 3
    results = []
    for memory in (CompactMemory(windows, sizes), PlainMemory(windows, sizes)):
        memory.keep([0, 2])
        results.append(memory.attend(queries))
    torch.testing.assert_close(*results, atol=0.06, rtol=0)


@given(st.lists(st.integers(1, 9), min_size=1, max_size=12))
def test_alignment_finds_a_planted_path(lengths):
    scores = np.repeat(np.eye(len(lengths), dtype=np.float32), lengths, axis=1)
    assert align(scores) == [0, *np.cumsum(lengths)[:-1]]


def test_a_loop_is_cut_and_a_stammer_is_not():
    assert looping_tail([9, 8, *[1, 2, 3] * 8]) == 21
    assert looping_tail([9, 8, *[1, 2] * 5]) == looping_tail(list(range(100))) == 0


@pytest.mark.parametrize(
    ("language", "text", "count"), [("en", " Café, 3.5 ok?", 3), ("th", "สวัสดีครับ", 4), ("zh", "抑郁。", 2)]
)
def test_words_are_whole_characters(whisper, language, text, count):
    model = load_whisper(resolve(whisper_name(whisper)), CPU)
    tokens = model._tokenizer.encode(text, add_special_tokens=False).ids
    words = model._words(_Draft(len(tokens) + 1, tokens, list(torch.eye(len(tokens) + 1)[:, None])), language)
    assert "".join(word.text for word in words) == text
    assert len(words) == count if language == "en" else len(words) >= count


def track_of(speech):
    """Each sample holds the number of its cell."""
    sound = np.repeat(np.arange(len(speech), dtype=np.float32), CELL)
    return Track(lambda: [sound], len(sound) / RATE, speech, speech.astype(np.float32), np.zeros(len(speech)))


@given(st.lists(st.integers(1, 400), min_size=1, max_size=12))
def test_windows_hold_all_the_speech_once(lengths):
    speech = np.repeat(np.arange(len(lengths)) % 2 == 0, lengths)
    windows = pack(track_of(speech))
    cells = np.concatenate(windows)
    assert max(map(len, windows)) * CELL <= WINDOW and (np.diff(cells) > 0).all()
    assert speech[cells].sum() == speech.sum()


class FickleWhisper:
    """Says the number of each cell, but loops or stops early on long windows, or mumbles on all but short ones."""

    batch_size = 2

    def __init__(self, fault):
        self._fault = fault

    def recognise(self, windows, language):
        results = []
        for window in windows:
            cells = window[::CELL].astype(int)
            words = [Word(f" {c}", i * CELL_SECONDS + 0.01, (i + 1) * CELL_SECONDS) for i, c in enumerate(cells)]
            faulty = self._fault if len(cells) > 140 else None
            words = words[::18] if self._fault == "mumbles" and len(cells) > 55 else words[:100] if faulty else words
            results.append(Heard(words, whole=faulty != "loops"))
        return results, "en"


@pytest.mark.parametrize("fault", [None, "loops", "stops", "mumbles"])
def test_words_land_at_their_time_and_lost_ones_are_heard_again(fault):
    speech = np.arange(900) % 100 < 70
    words, _ = recognise(track_of(speech), FickleWhisper(fault), None)
    cells = [int(word.text) for word in words]
    assert cells == sorted(set(cells)) and speech[cells].sum() >= 0.98 * speech.sum()
    assert cells == [int(word.start / CELL_SECONDS) for word in words]


@pytest.mark.parametrize(("rival", "in_doubt"), [("en", False), ("th", True)])
def test_of_two_close_languages_the_one_with_likelier_words_is_taken(whisper, interview, sound_of, rival, in_doubt):
    model = load_whisper(resolve(whisper_name(whisper)), CPU)
    odds = np.array([{"zh": 0.55, rival: 0.45}.get(code, 0) for code in model._settings.languages])
    with collected_notices() as notices:
        language = model._choose_language(odds, [model._network.encode(sound_of(interview.audio)[: 15 * RATE])])
    assert (language == "en") != in_doubt and any("--language" in message for _, message in notices) == in_doubt
