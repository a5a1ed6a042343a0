import errno
import gzip
import io
import random
import tarfile
import zipfile

import pytest
from corpora.miniatures import daic_zip, lay_out, snapshot, tarred, zipped

from lowtone.corpora import archives, import_corpus
from lowtone.errors import InputError, UsageError


def unpack(tmp_path, name, data, wanted=lambda name: True):
    lay_out(tmp_path, {f"source/{name}": data})
    found = archives.unpack(tmp_path / "source" / name, tmp_path / "out", wanted)
    return {path.relative_to(tmp_path / "out").as_posix(): path.read_bytes() for path in found}


def written(tmp_path):
    return [path for path in tmp_path.rglob("*") if path.is_file() and path.parent.name != "source"]


@pytest.mark.parametrize(("name", "pack"), [("a.zip", zipped), ("a.tar.gz", tarred)])
@pytest.mark.parametrize("entry", ["../x.wav", "a/../../x.wav", "{tmp}/x.wav", "..\\x.wav", "C:/x.wav"])
def test_a_name_that_points_outside_refuses_the_archive(tmp_path, name, pack, entry):
    with pytest.raises(InputError, match="points outside"):
        unpack(tmp_path, name, pack({"good.wav": "1", entry.format(tmp=tmp_path): "2"}))
    assert not written(tmp_path)


def test_links_are_never_made(tmp_path):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name, kind in (("door", tarfile.SYMTYPE), ("twin", tarfile.LNKTYPE), ("door/x.wav", tarfile.REGTYPE)):
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = kind, str(tmp_path)
            archive.addfile(entry, io.BytesIO())
    assert list(unpack(tmp_path, "a.tar", data.getvalue())) == ["door/x.wav"]
    assert written(tmp_path) == [tmp_path / "out/door/x.wav"]


def test_one_archive_may_hold_another_and_no_more(tmp_path):
    inner = tarred({"x.wav": "1", "x.mat": "2"})
    assert unpack(tmp_path, "a.zip", zipped({"b.tgz": inner}), lambda name: name.endswith("wav")) == {
        "b.tgz/x.wav": b"1"
    }
    with pytest.raises(InputError, match="more than 2 deep"):
        unpack(tmp_path, "c.zip", zipped({"d.zip": zipped({"e.tgz": inner})}))


@pytest.mark.parametrize("wanted", [True, False])
@pytest.mark.parametrize("pack", [zipped, tarred])
def test_expansion_past_the_limit_is_refused_in_inner_archives_too(tmp_path, monkeypatch, pack, wanted):
    monkeypatch.setattr(archives, "FREE_BYTES", 100_000)
    inner = {f"{n}{'.zip' if pack is zipped else '.tgz'}": pack({"x.wav": bytes(5_000_000)}) for n in range(2)}
    with pytest.raises(InputError, match="200 times its size"):
        unpack(tmp_path, "a.zip", zipped(inner), lambda name: wanted)
    assert not written(tmp_path)


def test_too_many_entries_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_ENTRIES", 3)
    with pytest.raises(InputError, match="more than 3 entries"):
        unpack(tmp_path, "a.tgz", tarred({f"{n}.wav": "" for n in range(4)}))


def test_a_huge_tar_header_is_not_read(tmp_path):
    entry = tarfile.TarInfo("header")
    entry.type, entry.size = tarfile.XHDTYPE, 8 * 10**9
    with pytest.raises(InputError, match="header of more than"):
        unpack(tmp_path, "a.tgz", gzip.compress(entry.tobuf(tarfile.USTAR_FORMAT) + bytes(2048)))


def test_other_compressions_are_named(tmp_path):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("x.wav", "1")
    with pytest.raises(InputError, match="unpack it yourself"):
        unpack(tmp_path, "a.zip", data.getvalue())


@pytest.mark.parametrize(("name", "pack"), [("a.zip", zipped), ("a.tar.gz", tarred)])
def test_a_damaged_archive_never_gives_damaged_content(tmp_path, name, pack):
    chance, content = random.Random(0), b"some words " * 30
    whole, refused = pack({"x.wav": content, "y.wav": content}), 0
    for trial in range(150):
        data = bytearray(whole[: chance.randrange(len(whole))] if trial % 5 == 0 else whole)
        for _ in range(2 * bool(data)):
            data[chance.randrange(len(data))] = chance.randrange(256)
        try:
            assert set(unpack(tmp_path / str(trial), name, bytes(data)).values()) <= {content}
        except InputError:
            refused += 1
    assert refused > 75


@pytest.fixture
def corpus(tmp_path):
    labels = {"train_split_Depression_AVEC2017.csv": "Participant_ID,PHQ8_Score\n300,4\n"}
    return lay_out(tmp_path / "daic", {"300_P.zip": daic_zip(300, [(0, 1, "Participant", "hello")]), **labels})


def test_a_full_disk_leaves_the_earlier_study_whole(corpus, tmp_path, monkeypatch):
    import_corpus("daic-woz", corpus, tmp_path / "study")
    before = snapshot(tmp_path)

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(archives.shutil, "copyfileobj", full)
    with pytest.raises(OSError, match="No space"):
        import_corpus("daic-woz", corpus, tmp_path / "study", overwrite=True)
    assert snapshot(tmp_path) == before


def test_nothing_is_replaced_unasked_and_the_source_never(corpus, tmp_path):
    first = import_corpus("daic-woz", corpus, corpus / "study")
    with pytest.raises(UsageError, match="--overwrite"):
        import_corpus("daic-woz", corpus, corpus / "study")
    assert import_corpus("daic-woz", corpus, corpus / "study", overwrite=True).problems == first.problems
    for out in (corpus, tmp_path):
        with pytest.raises(UsageError, match="source files"):
            import_corpus("daic-woz", corpus, out, overwrite=True)
