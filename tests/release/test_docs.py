"""The manual's commands parse, what it names exists, it stays short, and its tour runs."""

import pkgutil
import re
import shlex
from pathlib import Path

import pytest
import typer.main

from lowtone.cli import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CHANGELOG = ROOT / "CHANGELOG.md"
COMMANDS = typer.main.get_command(app).commands
MOST_WORDS = 18_000


def commands_in(text):
    lines = re.findall(r"^ *(?:[A-Z_]+=\S+ )*(?:\.venv/bin/)?lowtone ((?:.*\\\n)*.*)", text, re.MULTILINE)
    found = [
        shlex.split(line.replace("\\\n", " "), comments=True) for line in lines if "`" not in line and "'s " not in line
    ]
    return [words for words in found if words and words[0] in COMMANDS]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.relative_to(ROOT).as_posix())


@each(PAGES)
def test_commands_parse(page):
    for name, *arguments in commands_in(page.read_text(encoding="utf-8")):
        COMMANDS[name].make_context(name, arguments)


@each([*PAGES, CHANGELOG])
def test_options_and_python_names_exist(page):
    known = {name for one in COMMANDS.values() for option in one.params for name in option.opts + option.secondary_opts}
    quoted = " ".join(re.findall(r"`([^`]+)`", prose(page)))
    assert set(re.findall(r"--[a-z][a-z0-9-]+", quoted)) - known - {"--help", "--version"} == set()
    for name in re.findall(r"\blowtone(?:\.\w+)+", page.read_text(encoding="utf-8")):
        pkgutil.resolve_name(name)


@each([*PAGES, CHANGELOG, *sorted((ROOT / "scripts").rglob("*.md"))])
def test_links_and_anchors_resolve(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each(PAGES)
def test_source_paths_exist(page):
    paths = re.findall(r"(?<![\w/])((?:\w+/)+\w+\.py)", prose(page))
    assert [path for path in paths if not any((root / path).exists() for root in (ROOT, ROOT / "src/lowtone"))] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"](docs/{page.name}) |" not in prose(PAGES[0])] == []


def test_the_manual_stays_short():
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in PAGES) < MOST_WORDS


def test_the_tour_runs(lowtone_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    blocks = dict(re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL))
    for command in commands_in(blocks["sh"]):
        status, out, err = lowtone_cli(*command)
        assert (status, bool(out)) == (0, True), err
    exec(blocks["python"], names := {})
    assert names["assessment"].score > 10
    assert (tmp_path / "lowtone-demo" / "report" / "new-interview.html").is_file()
