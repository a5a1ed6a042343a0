import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

PACKS = Path(os.environ.get("LOWTONE_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Tests never read or fill the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOWTONE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def pack():
    """The folder of an open data pack; the test is skipped where it is absent."""

    def find(name):
        if not (PACKS / name).is_dir():
            pytest.skip(f"the {name} pack is not in {PACKS}; its licence keeps it out of this repository")
        return PACKS / name

    return find


@pytest.fixture
def lowtone_cli(monkeypatch, capsys):
    """Run the command in this process: `status, out, err = lowtone_cli("check", path)`."""
    from lowtone.cli import main
    from lowtone.progress import log

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["lowtone", *map(str, arguments)])
        monkeypatch.setattr(log, "handlers", [])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return run
