"""See and correct which file is which interview."""

from dataclasses import replace

from fastapi import APIRouter, Response

from lowtone.errors import InputError
from lowtone.projects.arrivals import sheet_columns
from lowtone.projects.matching import Matching, assign
from lowtone.web.workbench.frame import STUDY, Field, Fields, Paged, TheDesk, go

router = APIRouter(prefix=f"{STUDY}/matches")


@router.get("")
def show(desk: TheDesk, page: int = 1) -> Response:
    matching, recipe = Matching(desk.study), desk.study.recipe()
    columns = sheet_columns(desk.bench.project.allowed(recipe.sheet)) if recipe.sheet else []
    paged = Paged([*matching.unused, *matching.used], page)
    return desk.page("matches", matching=matching, paged=paged, options=recipe.options, columns=columns)


@router.post("/file")
def place_file(desk: TheDesk, file: Field, action: Field, row: Field = "") -> Response:
    if action == "assign" and not row.strip():
        raise InputError("Type or choose the interview that this file belongs to.")
    assign(desk.study, file, {"assign": row.strip(), "leave": ""}.get(action))
    desk.start_import()
    return go("")


@router.post("/visits")
def name_visits(desk: TheDesk, in_files: Fields, in_sheet: Fields) -> Response:
    recipe = desk.study.recipe()
    same = {name: visit for name, visit in zip(in_files, in_sheet, strict=False) if visit}
    desk.study.save(replace(recipe, options=replace(recipe.options, same_visits=same)))
    desk.start_import()
    return go("")


@router.post("/rules")
def set_rules(
    desk: TheDesk,
    id: Field = "",
    subject: Field = "",
    visit: Field = "",
    items_from: Field = "",
    join: Field = "",
    ignore: Field = "",
) -> Response:
    recipe = desk.study.recipe()
    options = replace(
        recipe.options,
        id=id or None,
        subject=subject or None,
        visit=visit or None,
        items_from={"0": 0, "1": 1}.get(items_from),
        join=bool(join),
        ignore=["*"] if ignore else [],
    )
    desk.study.save(replace(recipe, options=options))
    desk.start_import()
    return go("")
