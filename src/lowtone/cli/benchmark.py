import importlib
from enum import StrEnum
from typing import Annotated

from typer import Argument

from lowtone.cli.output import show


class Topic(StrEnum):
    mamba = "mamba"
    text = "text"
    transcription = "transcription"
    commands = "commands"
    web = "web"
    reading = "reading"
    scaling = "scaling"


def command(topics: Annotated[list[Topic] | None, Argument(help="Default: all of them.")] = None) -> None:
    """Time lowtone beside its peers on this computer. The peers come with the `bench` extra."""
    import torch

    from lowtone.training.device import choose_device, frozen_dtype

    device = choose_device()
    show(f"{device.type}, {torch.get_num_threads()} threads, {frozen_dtype(device)}, torch {torch.__version__}\n")
    show("| Job | lowtone | Peer | Peer's figure | Ratio |\n|---|---|---|---|---|")
    for topic in topics or Topic:
        for row in importlib.import_module(f"lowtone.benchmarks.{topic}").run():
            peer = "| | |"
            if row.theirs is not None:
                peer = f"{row.peer} | {_figure(row.theirs)} {row.unit} | {row.theirs / row.ours:.1f} |"
            memory = f", {row.megabytes:,.0f} MB" if row.megabytes else ""
            show(f"| {row.job} | {_figure(row.ours)} {row.unit}{memory} | {peer}")


def _figure(value: float) -> str:
    return f"{value:.3g}" if value < 1000 else f"{value:,.0f}"
