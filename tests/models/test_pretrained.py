import shutil

import pytest
from small_models import ENCODER, UNSEEN, demo_study

import lowtone
from lowtone.pretrained import resolve


def test_an_encoder_from_a_folder_leaves_no_path_and_is_found_again(lowtone_cli, tmp_path, monkeypatch):
    monkeypatch.setattr("lowtone.pretrained.user_data_path", lambda name: tmp_path / "data")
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
