import shutil
from types import SimpleNamespace

import huggingface_hub
import pytest
import torch
from huggingface_hub.errors import CachedRepoTreeNotFoundError
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from safetensors.torch import save_file
from small_models import ENCODER, UNSEEN, demo_study

import lowtone
from lowtone.features.text.encoders import load_encoder
from lowtone.nn import frozen_linear
from lowtone.pretrained import resolve
from lowtone.training.device import frozen_dtype


def test_an_encoder_from_a_folder_leaves_no_path_and_is_found_again(lowtone_cli, tmp_path):
    folder = shutil.copytree(resolve(ENCODER).folder, tmp_path / "private-place" / "encoder")
    model = lowtone.train(demo_study(), "phq8", model="ridge", settings={"encoder": str(folder)})
    model.save(tmp_path / "model")
    assert not any(b"private-place" in file.read_bytes() for file in (tmp_path / "model").iterdir())
    score = model.assess(UNSEEN).score
    moved = folder.rename(tmp_path / "elsewhere")
    with pytest.raises(lowtone.InputError, match="fetch --encoder"):
        lowtone.load_model(tmp_path / "model")
    assert lowtone_cli("fetch", "--encoder", moved)[0] == 0
    assert lowtone.load_model(tmp_path / "model").assess(UNSEEN).score == pytest.approx(score)


def test_a_revision_cannot_be_a_path():
    with pytest.raises(lowtone.InputError, match="not a hash"):
        resolve(ENCODER, "../../elsewhere")


def test_an_adapter_and_a_pair_give_what_transformers_gives(tmp_path):
    from transformers import AutoModel, AutoTokenizer

    torch.manual_seed(0)
    weight, bias = "encoder.layer.1.attention.self.value.weight", "encoder.layer.4.output.LayerNorm.bias"
    up, down, shift = torch.randn(384, 2) / 5, torch.randn(2, 384) / 5, torch.randn(384) / 5
    save_file({f"{weight}.up": up, f"{weight}.down": down, bias: shift, "head.bias": torch.ones(3)}, tmp_path / "a")
    model, pair = AutoModel.from_pretrained(resolve(ENCODER).folder), ("Do you sleep well?", "No.")
    with torch.no_grad():
        model.get_parameter(weight).add_(up @ down)
        model.get_parameter(bias).add_(shift)
        ids = AutoTokenizer.from_pretrained(resolve(ENCODER).folder)(*pair, return_tensors="pt").input_ids
        expected = model(ids).last_hidden_state.mean(1)
    plain, ours = (torch.tensor(load_encoder(ENCODER, adapter=file).embed([pair])) for file in (None, tmp_path / "a"))
    assert torch.cosine_similarity(ours, expected) > 0.999 > 0.9 > torch.cosine_similarity(plain, expected)


@pytest.mark.parametrize("name", ["encoder.layer.0.output.dense.bias", "encoder.layer.9.output.dense.bias"])
def test_an_adapter_for_another_encoder_is_refused(tmp_path, name):
    save_file({name: torch.ones(768)}, tmp_path / "a")
    with pytest.raises(lowtone.InputError, match="made for another encoder"):
        load_encoder(ENCODER, adapter=tmp_path / "a").embed(["No."])


COMMIT = "a" * 40
REPOSITORY = {
    "config.json": "{}",
    "tokenizer.json": "{}",
    "chat_template.jinja": "",
    "modules.json": '[{"path": ""}, {"path": "1_Pooling"}, {"path": "2_Dense"}, {"path": "3_Normalize"}]',
    "1_Pooling/config.json": "{}",
    "2_Dense/config.json": "{}",
    "2_Dense/pytorch_model.bin": "dense",
    "model.safetensors.index.json": '{"weight_map": {"a": "model-1.safetensors", "b": "model-2.safetensors"}}',
    "model-1.safetensors": "one",
    "model-2.safetensors": "two",
}
NEEDLESS = ["pytorch_model.bin", "onnx/config.json", "checkpoint-5/model.safetensors", "modeling.py", "README.md"]


class Hub:
    """Stands in for the hub's client, over a cache that other programs may have filled in part."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.online, self.listed, self.requests = folder / COMMIT, True, False, 0
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(folder))
        for name in ("get_cached_repo_tree", "snapshot_download", "try_to_load_from_cache"):
            monkeypatch.setattr(huggingface_hub, name, getattr(self, name))

    def store(self, names):
        for name in names:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(REPOSITORY.get(name, ""))

    def try_to_load_from_cache(self, _, name, revision):
        return str(self.folder / name) if (self.folder / name).is_file() else None

    def get_cached_repo_tree(self, _, revision):
        if not self.listed:
            raise CachedRepoTreeNotFoundError("no listing")
        return [SimpleNamespace(path=name) for name in (*REPOSITORY, *NEEDLESS)]

    def snapshot_download(self, _, revision, allow_patterns):
        self.requests += 1
        if not self.online:
            raise ConnectionError("no network")
        self.listed = True
        self.store(allow_patterns)
        return str(self.folder)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(here=st.sets(st.sampled_from(sorted(REPOSITORY))), listed=st.booleans())
def test_a_partly_filled_cache_is_completed_once(here, listed, tmp_path_factory, monkeypatch):
    hub = Hub(tmp_path_factory.mktemp("hub"), monkeypatch)
    hub.store(here)
    hub.listed = listed
    folder = resolve("some/model").folder
    assert {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()} == REPOSITORY.keys()
    hub.requests = 0
    assert (resolve("some/model", COMMIT).folder, hub.requests) == (folder, 0)
    (folder / "model-2.safetensors").unlink()
    assert resolve("some/model", COMMIT).has("model-2.safetensors")


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize("absent", ["tokenizer.json", "model-2.safetensors", "2_Dense/pytorch_model.bin"])
def test_with_no_network_a_part_is_not_taken_for_the_whole(absent, listed, tmp_path, monkeypatch):
    hub = Hub(tmp_path, monkeypatch)
    hub.online, hub.listed = False, listed
    hub.store(REPOSITORY.keys() - {absent})
    with pytest.raises(lowtone.InputError, match="only partly on this computer"):
        resolve("some/model")
    hub.store([absent])
    assert resolve("some/model").revision == COMMIT


@pytest.mark.parametrize("fault", ["_pack", "_packed_product"])
@pytest.mark.parametrize("changed", [None, lambda x, *_, **__: x * 2], ids=["gone", "wrong"])
def test_a_torch_whose_private_calls_changed_gives_the_same_products(fault, changed, monkeypatch):
    monkeypatch.setattr(frozen_linear, fault, changed)
    monkeypatch.setattr(frozen_linear, "_packing_works", frozen_linear._packing_works.__wrapped__)
    monkeypatch.delattr(torch.cpu, "get_capabilities", raising=False)
    monkeypatch.delenv("LOWTONE_PRECISION")
    x, weight = torch.randn(2, 8, 8, dtype=frozen_dtype(torch.device("cpu")))
    torch.testing.assert_close(frozen_linear.FrozenLinear(weight)(x), x @ weight.T)


@pytest.mark.skipif(torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"), reason="oneDNN is for x86")
def test_this_torch_has_the_fast_products(monkeypatch):
    monkeypatch.delenv("LOWTONE_PRECISION")
    assert all(map(frozen_linear._packing_works, (torch.float32, frozen_dtype(torch.device("cpu")))))
