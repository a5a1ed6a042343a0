"""Whisper's fine-tunes and other speech encoders give what transformers gives."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import transformers
from small_models import UNSEEN, demo_study
from torch.nn import functional

import lowtone
from lowtone.features.speech.encoders import load_speech_encoder
from lowtone.pretrained import resolve
from lowtone.readers.audio.stream import stream_audio
from lowtone.speech.activity import RATE
from lowtone.speech.catalogue import language_code
from lowtone.speech.recognition import networks
from lowtone.speech.recognition.networks import LibraryNetwork, OwnNetwork
from lowtone.speech.recognition.settings import decoding_settings
from lowtone.speech.recognition.whisper import Whisper
from lowtone.speech.recognition.whisper_encoder import Checkpoint, WhisperEncoder

CPU, TINY = torch.device("cpu"), "openai/whisper-tiny"


@pytest.fixture(scope="module")
def sound():
    return np.concatenate(list(stream_audio(demo_study().interviews[1].audio, RATE)))[: 6 * RATE]


@pytest.fixture
def every_frame(monkeypatch):
    """The library merges no frames."""
    monkeypatch.setattr(networks, "_KEPT", {0: 1})
    monkeypatch.setattr(networks, "_PADDING_KEPT", 1)


def copy_of_tiny(folder, without=(), **changes):
    """Links to whisper-tiny's files. A setting that is changed to `...` is left out of its generation_config.json."""
    source = resolve(TINY)
    for file in source.folder.iterdir():
        if file.name not in ("generation_config.json", *without):
            (folder / file.name).symlink_to(file)
    if "generation_config.json" not in without:
        settings = source.json("generation_config.json") | changes
        (folder / "generation_config.json").write_text(json.dumps({k: v for k, v in settings.items() if v is not ...}))
    return folder


def random_whisper(folder, **changes):
    torch.manual_seed(0)
    sizes = {"layers": 2, "attention_heads": 1, "ffn_dim": 32}
    sizes = {f"{part}_{name}": size for part in ("encoder", "decoder") for name, size in sizes.items()}
    config = transformers.WhisperConfig(
        **sizes | {"d_model": 64, "init_std": 0.1, "max_target_positions": 10} | changes
    )
    model = transformers.WhisperForConditionalGeneration(config).eval()
    model.save_pretrained(folder, max_shard_size="2MB")
    for name in ("tokenizer.json", "preprocessor_config.json", "generation_config.json"):
        shutil.copy(resolve(TINY).folder / name, folder)
    return model


def library_text(folder, sound, **options):
    model = transformers.WhisperForConditionalGeneration.from_pretrained(folder)
    features = transformers.WhisperFeatureExtractor()(sound, sampling_rate=RATE, return_tensors="pt").input_features
    return decoding_settings(resolve(TINY)).tokenizer.decode(model.generate(features, **options)[0].tolist())


def words_of(folder, sound):
    return Whisper(resolve(str(folder)), CPU).recognise([sound], "en")[0][0].words


def test_a_fine_tune_that_states_little_is_heard_and_timed(sound, tmp_path):
    changes = {"suppress_tokens": None, "alignment_heads": ..., "eos_token_id": [50257]}
    words = words_of(copy_of_tiny(tmp_path, **changes), sound)
    assert "".join(word.text for word in words) == library_text(tmp_path, sound, language="en") != ""
    usual = words_of(resolve(TINY).folder, sound)
    assert np.median([abs(one.start - other.start) for one, other in zip(words, usual, strict=True)]) < 0.1


@pytest.mark.parametrize(
    ("changes", "network"),
    [
        ({}, OwnNetwork),
        ({"tie_word_embeddings": False}, OwnNetwork),
        ({"decoder_attention_heads": 2}, LibraryNetwork),
        ({"activation_function": "relu"}, LibraryNetwork),
    ],
    ids=["sharded", "untied", "narrow heads", "relu"],
)
def test_a_sharded_whisper_of_any_build_says_what_the_library_says(changes, network, sound, tmp_path, every_frame):
    random_whisper(tmp_path, vocab_size=51865, **changes)
    whisper = Whisper(resolve(str(tmp_path)), CPU)
    ((words, _),), _ = whisper.recognise([sound], "de")
    text = "".join(word.text for word in words)
    assert isinstance(whisper._network, network) and text
    never = decoding_settings(resolve(TINY)).never  # the library lets a random model write times
    expected = library_text(tmp_path, sound, max_new_tokens=6, suppress_tokens=never, language="de")
    assert text == expected.replace("\ufffd", "")


@torch.inference_mode()
def test_the_librarys_network_listens_and_drops_finished_windows_as_ours_does(sound, tmp_path, every_frame):
    random_whisper(tmp_path, vocab_size=51865)
    results = []
    for network in (OwnNetwork, LibraryNetwork):
        loaded = network(resolve(str(tmp_path)), CPU, [(0, 0), (1, 0)])
        decoding = loaded.decoding([loaded.encode(window) for window in (sound, sound[:RATE])])
        decoding.step(torch.tensor([3, 4]))
        decoding.keep([1])
        state, listening = decoding.step(torch.tensor([5]))
        results.append((decoding.logits(state), listening * 100))
    torch.testing.assert_close(*results, atol=0.03, rtol=0)


def test_a_token_that_may_not_come_first_does_not(sound, tmp_path):
    first, *_ = words_of(resolve(TINY).folder, sound)
    token = decoding_settings(resolve(TINY)).tokenizer.encode(first.text, add_special_tokens=False).ids[0]
    words = words_of(copy_of_tiny(tmp_path, begin_suppress_tokens=[token]), sound)
    assert words[0].text != first.text


@pytest.mark.parametrize(
    "changes",
    [{"language": "german"}, {"language": "<|de|>"}, {"language": "de"}, {"forced_decoder_ids": [[1, 50261]]}],
    ids=str,
)
def test_a_stored_language_holds_unless_the_user_names_one(changes, tmp_path):
    snapshot = resolve(str(copy_of_tiny(tmp_path, **changes)))
    assert (language_code(None, snapshot), language_code("fr", snapshot)) == ("de", "fr")


def test_a_fine_tune_from_before_generation_config_and_tokenizer_json(tmp_path):
    old = decoding_settings(resolve(str(copy_of_tiny(tmp_path, ["generation_config.json", "tokenizer.json"]))))
    usual = decoding_settings(resolve(TINY))
    for name in ("start", "languages", "language", "task", "ends", "never", "not_first"):
        assert getattr(old, name) == getattr(usual, name), name


def tiny_encoder(folder, family):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
    config = transformers.AutoConfig.for_model(family, **sizes, conv_dim=[8] * 7, num_conv_pos_embeddings=16)
    model = transformers.AutoModelForCTC.from_config(config).eval()
    model.save_pretrained(folder)
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(folder)
    return model


@torch.inference_mode()
@pytest.mark.parametrize("family", ["wavlm", "wav2vec2", "hubert", "whisper"])
def test_a_speech_encoder_of_each_family(family, sound, tmp_path):
    whisper = family == "whisper"
    model = (
        random_whisper(tmp_path, encoder_attention_heads=2).get_encoder() if whisper else tiny_encoder(tmp_path, family)
    )
    inputs = transformers.AutoFeatureExtractor.from_pretrained(tmp_path)(sound, sampling_rate=RATE, return_tensors="pt")
    layers = [
        functional.layer_norm(x[0, :300], x.shape[2:])
        for x in model(**inputs, output_hidden_states=True).hidden_states[-2:]
    ]
    expected = torch.cat([part for x in layers for part in (x.mean(0), x.std(0, correction=0))])
    np.testing.assert_allclose(load_speech_encoder(resolve(str(tmp_path)))(sound), expected, atol=1e-4)


@torch.inference_mode()
@pytest.mark.parametrize("samples", [RATE, RATE + 320], ids=["even", "odd"])
def test_a_quick_whisper_reads_pairs_after_two_layers_on_any_thread(samples, sound):
    snapshot, sound = resolve(TINY), sound[RATE : RATE + samples]
    x = list(WhisperEncoder(Checkpoint(snapshot, CPU)).hidden_states(torch.from_numpy(sound)[None]))[2]
    x, expected = torch.stack([pair.mean(1) for pair in x.split(2, dim=1)], dim=1), []
    for layer in transformers.WhisperModel.from_pretrained(snapshot.folder).encoder.layers[2:]:
        x = layer(x, None)
        states = functional.layer_norm(x[0], x.shape[2:])
        expected += [states.mean(0), states.std(0, correction=0)]
    quick = load_speech_encoder(snapshot, quick=True)
    with ThreadPoolExecutor(2) as pool:
        for found in pool.map(quick, [sound] * 4):
            np.testing.assert_allclose(found, torch.cat(expected), atol=1e-3)
    assert quick.variant != load_speech_encoder(snapshot).variant


def test_auto_is_trained_and_stored_with_wavlm(tmp_path):
    tiny_encoder(tmp_path / "wavlm", "wavlm")
    settings = {"modalities": "speech", "speech_encoder": str(tmp_path / "wavlm")}
    model = lowtone.train(demo_study(), "phq8", settings=settings)
    model.save(tmp_path / "model")
    assert lowtone.load_model(tmp_path / "model").assess(UNSEEN).score == pytest.approx(model.assess(UNSEEN).score)
