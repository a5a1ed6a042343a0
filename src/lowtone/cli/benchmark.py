import importlib
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from lowtone.cli.output import show
from lowtone.errors import UsageError


class Topic(StrEnum):
    predict = "predict"
    text = "text"
    transcription = "transcription"
    mamba = "mamba"
    waveform = "waveform"
    commands = "commands"
    trial = "trial"
    web = "web"
    reading = "reading"
    scaling = "scaling"


def command(
    topics: Annotated[list[Topic] | None, Argument(help="Default: all of them.")] = None,
    avx2: Annotated[
        bool, Option("--avx2", help="Hold lowtone and its peers to AVX2, as on a processor with no bfloat16.")
    ] = False,
    transcripts: Annotated[
        Path | None, Option("--transcripts", metavar="INPUT", help="predict: your own transcript, folder or study.")
    ] = None,
    model: Annotated[
        Path | None, Option("--model", metavar="MODEL", help="predict: your own model, in place of `auto`.")
    ] = None,
) -> None:
    """Time lowtone beside its peers on this computer. The peers come with the `bench` extra."""
    own = {name: path for name, path in (("transcripts", transcripts), ("model", model)) if path}
    if own and topics != [Topic.predict]:
        raise UsageError("--transcripts and --model belong to one topic. Run `lowtone benchmark predict` with them.")
    if avx2:
        from lowtone.benchmarks.avx2 import run_limited

        raise Exit(run_limited("benchmark", *topics or (), *(f"--{name}={path}" for name, path in own.items())))

    import torch

    from lowtone.training.device import choose_device, has_fast_bfloat16

    device = choose_device()
    where = torch.backends.cpu.get_cpu_capability() if device.type == "cpu" else device.type
    bfloat16 = "with" if has_fast_bfloat16(device) else "without"
    show(f"{where} {bfloat16} bfloat16, {torch.get_num_threads()} threads, torch {torch.__version__}\n")
    show("| Job | lowtone | Peer | Peer's figure | Ratio |\n|---|---|---|---|---|")
    for topic in topics or Topic:
        for row in importlib.import_module(f"lowtone.benchmarks.{topic}").run(**own):
            peer = "| | |"
            if row.theirs is not None:
                ratio = f"{row.theirs / row.ours:.2f}" if row.ours else ""
                peer = f"{row.peer} | {_figure(row.theirs)} {row.unit} | {ratio} |"
            memory = f", {row.megabytes:,.0f} MB" if row.megabytes else ""
            show(f"| {row.job} | {_figure(row.ours)} {row.unit}{memory} | {peer}")


def _figure(value: float) -> str:
    return f"{value:.3g}" if value < 1000 else f"{value:,.0f}"
