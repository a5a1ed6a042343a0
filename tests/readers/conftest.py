import numpy as np
import pytest
import soundfile


@pytest.fixture
def write(tmp_path):
    """`write("a.csv", text)` saves a file and gives its path."""

    def save(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture
def record(tmp_path):
    """Save samples, or `seconds` of a noise that swells and fades as speech does."""

    def save(name, samples=None, *, seconds=4, rate=16000, seed=0, **options):
        if samples is None:
            random = np.random.default_rng(seed)
            count = round(seconds * rate)
            swell = np.interp(
                np.arange(count), np.linspace(0, count, int(seconds * 3) + 2), random.random(int(seconds * 3) + 2)
            )
            samples = 0.1 * swell * np.sin(np.cumsum(random.uniform(0.05, 0.15, count)))
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, samples, rate, **options)
        return path

    return save


@pytest.fixture
def messages():
    def of(study, severity="error"):
        return "\n".join(str(problem) for problem in study.problems if problem.severity == severity)

    return of
