import platform
import subprocess
import sys

import pytest

from lowtone.benchmarks.avx2 import limited_environment
from lowtone.benchmarks.talk import invented_turns


def test_the_invented_hour_is_an_hour_of_talk_that_seldom_repeats():
    turns = invented_turns(1400)
    answers = [turn.text for turn in turns if turn.role == "participant"]
    assert 9500 < sum(len(turn.text.split()) for turn in turns) < 10500
    assert 3400 < turns[-1].end < 3800
    assert len(set(answers)) > 0.95 * len(answers)
    assert invented_turns(1400) == turns != invented_turns(1400, seed=1)


def test_the_avx2_limit_reaches_torch_numpy_and_the_mamba_kernel():
    import torch

    if platform.machine() != "x86_64" or torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"):
        pytest.skip("needs a processor with AVX2")
    code = (
        "import numpy, torch; from lowtone.ops.cpu import simd; from numpy.lib.introspect import opt_func_info;"
        "used = {way['current'] for ways in opt_func_info().values() for way in ways.values()};"
        "print(torch.backends.cpu.get_cpu_capability(), simd.LANES, simd.REGISTERS, used)"
    )
    found = subprocess.check_output([sys.executable, "-c", code], env=limited_environment(), text=True)
    assert found.startswith("AVX2 8 16 ")
    assert "AVX512" not in found
    assert "X86_V4" not in found


def test_own_inputs_are_refused_for_topics_that_would_ignore_them(lowtone_cli):
    status, _, notices = lowtone_cli("benchmark", "mamba", "--transcripts", "mine.csv")
    assert status == 2
    assert "lowtone benchmark predict" in notices
