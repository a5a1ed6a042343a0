"""The manual's commands parse, its links lead somewhere, and its tour runs."""

import re
import shlex
from pathlib import Path

import pytest
import typer.main

from lowtone.cli import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands_in(text):
    lines = re.findall(r"^ *(?:[A-Z_]+=\S+ )*(?:\.venv/bin/)?lowtone ((?:.*\\\n)*.*)", text, re.MULTILINE)
    found = [
        shlex.split(line.replace("\\\n", " "), comments=True) for line in lines if "`" not in line and "'s " not in line
    ]
    return [words for words in found if words and words[0] in typer.main.get_command(app).commands]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_resolve(page):
    text = page.read_text(encoding="utf-8")
    for name, *arguments in commands_in(text):
        typer.main.get_command(app).commands[name].make_context(name, arguments)
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_tour_runs(lowtone_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    blocks = dict(re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL))
    readme = [words for words in commands_in((ROOT / "README.md").read_text("utf-8")) if "lowtone-demo/model" in words]
    assert len(readme) == 1
    for command in [*commands_in(blocks["sh"]), *readme]:
        status, out, err = lowtone_cli(*command)
        assert (status, bool(out)) == (0, True), err
    exec(blocks["python"], names := {})
    assert names["assessment"].score > 10
    assert (tmp_path / "lowtone-demo" / "report" / "new-interview.html").is_file()
