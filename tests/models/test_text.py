"""Instances, encoders and Paper B's network."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from small_models import ENCODER, demo_model

from lowtone.features.text.encoders import load_encoder
from lowtone.features.text.instances import pairs, sentences
from lowtone.models.dual_encoder.mining import Mining
from lowtone.models.dual_encoder.network import BagRegressor
from lowtone.nn.text_attention import AllAtOnce
from lowtone.nn.text_encoder import FAMILIES, TextEncoder
from lowtone.study import Interview, Turn

CPU = torch.device("cpu")


def interview(*rows):
    roles = {"I": "interviewer", "P": "participant"}
    return Interview("x", "x", tuple(Turn(row[0], row[2:], n, n + 1, roles[row[0]]) for n, row in enumerate(rows)))


def test_an_answer_is_paired_with_the_whole_question_before_it():
    found = pairs(interview("P Hello.", "I Right.", "I Sleep?", "P Bad.", "I ", "P Very bad.", "I Bye."))
    assert [(pair.text, pair.turns, pair.start, pair.end) for pair in found] == [
        ("Hello.", (0,), 0, 1),
        ("Right. Sleep?\nBad. Very bad.", (1, 2, 3, 5), 1, 6),
    ]


def test_with_no_interviewer_each_row_is_an_instance():
    monologue = interview("P One. Two.", "P Three.")
    assert (
        [item.text for item in pairs(monologue)]
        == [item.text for item in sentences(monologue)]
        == ["One. Two.", "Three."]
    )


@pytest.mark.parametrize("parts", [["I saw Dr. Lee.", "It helped."], ["我睡不好。", "我很累。"]])
def test_an_answer_is_split_into_sentences_that_share_its_time(parts):
    first, second = sentences(interview("I Well?", f"P {' '.join(parts)}"))
    assert [first.text, second.text] == parts
    assert (first.start, first.end, second.end, second.turns) == (1, second.start, 2, (1,))


@given(st.text(st.sampled_from('ab .?!。\n"(é1'), min_size=1).filter(str.strip))
def test_splitting_into_sentences_loses_nothing(text):
    found = sentences(interview("I Well?", f"P {text}"))
    assert "".join("".join(item.text for item in found).split()) == "".join(text.split())


def tiny(family):
    from transformers import AutoConfig, AutoModel

    torch.manual_seed(0)
    sizes = {"vocab_size": 50, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "hidden_dim": 48}
    config = AutoConfig.for_model(family, **sizes, intermediate_size=48, initializer_range=0.3)
    model = AutoModel.from_config(config).eval()
    return model, TextEncoder(config.to_dict(), model.state_dict(), CPU, torch.float32)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_packed_encoder_equals_transformers(family):
    model, ours = tiny(family)
    texts = [torch.randint(3, 50, (length,)).tolist() for length in (7, 2, 200, 7, 33)]
    with torch.no_grad():
        expected = [model(torch.tensor([text])).last_hidden_state[0] for text in texts]
        torch.testing.assert_close(ours(texts)[:, 0], torch.stack([x.mean(0) for x in expected]), atol=1e-4, rtol=1e-4)
        torch.testing.assert_close(ours(texts, first_token=True)[2, 0], expected[2][0], atol=1e-4, rtol=1e-4)


@pytest.mark.skipif(torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"), reason="8 bits need x86")
def test_only_the_layers_after_the_exact_ones_are_rounded():
    model, exact = tiny("roberta")
    rounded = TextEncoder(model.config.to_dict(), model.state_dict(), CPU, torch.int8, exact_layers=1)
    first, second = (rounded([[5, 6, 7]], layers=(0, 1)) - exact([[5, 6, 7]], layers=(0, 1)))[0].abs().amax(1)
    assert first < 1e-6 < 1e-3 < second < 0.2


@pytest.mark.parametrize("family", ["roberta", "mpnet"])
@pytest.mark.parametrize("first_token", [False, True])
def test_a_gpus_padded_attention_equals_the_processors(family, first_token, monkeypatch):
    _, encoder = tiny(family)
    texts = [torch.randint(3, 50, (length,)).tolist() for length in (7, 2, 40, 7)]
    prefix, probe = torch.randn(2, 2, 4, 3, 8, requires_grad=True), torch.randn(4, 1, 32)

    def results():
        vectors = encoder(texts, first_token=first_token, prefix=prefix)
        return encoder(texts, first_token=first_token), vectors, *torch.autograd.grad(vectors, prefix, probe)

    expected = results()
    monkeypatch.setattr(encoder, "_attention", AllAtOnce)
    torch.testing.assert_close(results(), expected, atol=1e-4, rtol=1e-4)


def test_the_prefix_reaches_every_layer_with_the_right_gradient():
    _, encoder = tiny("roberta")
    texts, prefix = [[5, 6, 7], [8, 9, 10, 11]], torch.randn(2, 2, 4, 3, 8, requires_grad=True)
    probe, step = torch.randn(2, 1, 32), torch.randn_like(prefix) * 2e-3

    def loss(prefix):
        return (encoder(texts, prefix=prefix) * probe).sum()

    loss(prefix).backward()
    assert (prefix.grad.abs().sum((2, 3, 4)) > 0).all()
    with torch.no_grad():
        assert (loss(prefix + step) - loss(prefix - step)).item() == pytest.approx(
            2 * (prefix.grad * step).sum().item(), rel=0.03
        )


def test_the_prefix_is_trained_once_and_shared_by_donor_and_receivers():
    plain, mined = (demo_model(name).targets["phq8"] for name in ("dual-encoder", "dual-encoder-mhim"))
    prefix = plain.estimator.state().tensors["prefix"]
    assert np.array_equal(prefix, mined.estimator.state().tensors["prefix"])
    assert plain.curves["unmasked"] == mined.curves["unmasked"]
    assert sum(stage.startswith("receiver") for stage in mined.curves) == 3
    barely = demo_model("dual-encoder", prefix_learning_rate=1e-9).targets["phq8"].estimator.state().tensors["prefix"]
    assert 0.005 < np.abs(prefix - barely).mean() < 0.5


def test_a_long_text_is_split_and_its_end_counts():
    encoder = load_encoder(ENCODER)
    start = "We talked about the weather. " * 100
    (pieces,) = encoder.tokenize([start + "The end."])
    assert max(map(len, pieces)) <= 256
    assert sum(len(piece) - 2 for piece in pieces) == 603
    sad, glad = encoder.embed([start + "I am sad.", start + "I am glad."])
    assert not np.allclose(sad, glad, atol=1e-3)


def test_padding_and_masks_in_the_attention_network():
    torch.manual_seed(0)
    network, x = BagRegressor([6, 4], 8).eval(), torch.randn(8, 10)
    weights, scores = network(x, torch.tensor([3, 5]))
    alone_weights, alone_scores = network(x[:3], torch.tensor([3]))
    torch.testing.assert_close((weights[:1, :3], scores[:1, :3]), (alone_weights, alone_scores))
    masked, _ = network(x[:3], torch.tensor([3]), torch.tensor([[0, -torch.inf, 0]]))
    assert masked[0, 1] == 0
    assert masked.sum().item() == pytest.approx(1)


def test_masks_have_their_sizes_come_from_their_pools_and_are_redrawn():
    torch.manual_seed(0)
    donor, lengths = torch.linspace(1, 0.1, 20).repeat(3, 1), torch.tensor([20, 2, 1])
    draws = torch.stack([Mining(0.1, 0.25).draw(donor, lengths).isinf() for _ in range(50)])
    assert (draws[:, 0, :4].sum(1) == 2).all()
    assert (draws[:, 0, 4:].sum(1) == 5).all()
    assert draws[:, 0].any(0).all()
    assert (draws[:, 1, :2].sum(1) == 1).all()
    assert not draws[:, 1, 2:].any()
    assert not draws[:, 2].any()
    assert set(Mining(0.1, 0.25, 2.0).draw(donor, lengths).flatten().tolist()) == {0, -2}
