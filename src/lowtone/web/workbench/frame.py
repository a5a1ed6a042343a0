"""What every screen shares: the project, the study that its address names, and the page around it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar
from urllib.parse import quote

from fastapi import Depends, Form, HTTPException, Request
from fastapi.responses import HTMLResponse, JSONResponse

from lowtone.projects import arrivals
from lowtone.projects.jobs import Job, Jobs
from lowtone.projects.project import Project
from lowtone.projects.reports import new_report_name
from lowtone.projects.standing import Standing
from lowtone.projects.study import ProjectStudy
from lowtone.projects.wording import REMEDIES, plain
from lowtone.report.pages import asset, policy, render
from lowtone.storage import digest
from lowtone.study.problem import Kind

T = TypeVar("T")

HERE = Path(__file__).parent
STUDY = "/studies/{name}"
Field = Annotated[str, Form()]
Fields = Annotated[list[str], Form(default_factory=list)]

_ROWS_A_PAGE = 100
_POLICY = (
    "default-src 'none'; style-src 'self' 'unsafe-inline'; img-src data:; media-src 'self' blob:; connect-src 'self'; "
    "frame-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; script-src 'self'"
)


@dataclass(frozen=True)
class Workbench:
    project: Project
    jobs: Jobs

    def page(self, screen: str, *, status: int = 200, **values: Any) -> HTMLResponse:
        """`screen` names the template, which lies beside base.html in screens/."""
        values = {"desk": None, "screen": screen, "bench": self, "address": address, "size": _size, **values}
        page = render(f"screens/{screen}.html", more_templates=HERE / "templates", **values)
        allowed = policy(asset("interview.js")).rpartition("script-src ")[2]
        return HTMLResponse(page, status, {"Content-Security-Policy": f"{_POLICY} {allowed}"})

    def plain(
        self,
        message: str,
        kind: Kind = "other",
        study: ProjectStudy | None = None,
        remedies: Mapping[str, str] = REMEDIES,
    ) -> str:
        """With the page's remedies, and with files named as the user knows them."""
        message = plain(message, kind, remedies)
        if study:
            source = study.source()
            as_imported = study.folder / os.path.relpath(source, study.folder)
            for folder in (as_imported, source, study.folder, study.copies / "sheets"):
                message = message.replace(f"{folder}{os.sep}", "")
            message = message.replace(str(source), "The folder").replace(str(study.folder), "this study")
        return message.replace(f"{self.project.folder}{os.sep}", "")


@dataclass(frozen=True)
class StudyRequest:
    """One request about one study."""

    bench: Workbench
    study: ProjectStudy

    @cached_property
    def standing(self) -> Standing:
        return Standing(self.study)

    @property
    def jobs(self) -> list[Job]:
        return self.bench.jobs.of(self.study.name)

    @property
    def unread(self) -> int:
        """Files that no import has seen, and none is about to."""
        is_coming = any(job.kind == "bring" and job.is_open for job in self.jobs)
        return 0 if is_coming else len(arrivals.unread(self.study))

    def page(self, screen: str, **values: Any) -> HTMLResponse:
        self._follow_changes()
        return self.bench.page(screen, desk=self, standing=self.standing, url=self.url, **values)

    def url(self, *parts: str) -> str:
        return address(self.study.name, *parts)

    def plain(self, message: str, kind: Kind = "other", remedies: Mapping[str, str] = REMEDIES) -> str:
        return self.bench.plain(message, kind, self.study, remedies)

    def start(self, kind: str, title: str, **options: Any) -> Job:
        return self.bench.jobs.add(self.study.name, kind, title, **options)

    def start_import(self) -> None:
        self.start("bring", "Matching the files")
        self.start("update", "Reading the interviews")

    @contextmanager
    def correcting(self, id_: str, *, whole: bool = False) -> Iterator[None]:
        """For a change to an interview's correction, after which it is scored again."""
        # An import replaces the study's folder, and would not carry over what is written meanwhile.
        with self.bench.jobs.none_starting():
            if any(job.kind == "bring" and job.state == "running" for job in self.jobs):
                raise HTTPException(503, "The files are being matched. Try again in a moment.")
            yield
            self.start("rescore", "Scoring a corrected transcript", id_=id_, whole=whole)
            if self.study.has_made_transcripts:  # its roles may settle or unsettle those of other recordings
                self.start("compare", "Comparing the voices")

    def start_report(self, kind: str, title: str, stem: str, suffix: str, **options: Any) -> None:
        planned = [job.options.get("name", "") for job in self.jobs]
        self.start(kind, title, name=new_report_name(self.study, stem, suffix, planned), **options)

    def _follow_changes(self) -> None:
        """Files that a command or an editor has changed are read again, once for each change."""
        if self.study.manifest and self.standing.needs_reading and not any(job.is_open for job in self.jobs):
            seen = digest(self.study.manifest_signature(), self.standing.changes)[:16]
            stopped = [job for job in self.bench.jobs.unheeded(self.study.name) if job.kind == "update"]
            if all(job.options.get("seen") != seen for job in self.jobs) and not stopped:
                self.start("update", "Reading the interviews", seen=seen)


@dataclass(frozen=True)
class Paged(Generic[T]):
    """A long list, a hundred rows at a time."""

    everything: Sequence[T]
    asked: int

    @property
    def last(self) -> int:
        return max(1, -(-len(self.everything) // _ROWS_A_PAGE))

    @property
    def number(self) -> int:
        return min(max(self.asked, 1), self.last)

    @property
    def rows(self) -> Sequence[T]:
        return self.everything[(self.number - 1) * _ROWS_A_PAGE : self.number * _ROWS_A_PAGE]


def address(study: str, *parts: str) -> str:
    return "/".join(["/studies", *(quote(part, safe="") for part in (study, *parts))])


def go(url: str) -> JSONResponse:
    """A form's answer. Forms are sent by script, so that a refusal leaves what was typed in place."""
    return JSONResponse({"go": url})


def _size(count: float) -> str:
    return (
        f"{count / 1e9:.1f} GB"
        if count >= 1e9
        else f"{count / 1e6:.1f} MB"
        if count >= 1e6
        else f"{count / 1e3:.0f} kB"
    )


def _bench(request: Request) -> Workbench:
    return request.app.state.bench


TheBench = Annotated[Workbench, Depends(_bench)]


def _desk(bench: TheBench, name: str) -> StudyRequest:
    return StudyRequest(bench, bench.project.study(name))


TheDesk = Annotated[StudyRequest, Depends(_desk)]
