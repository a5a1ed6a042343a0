"""Pretrained models, from a model hub or a folder. The network is used only for a model that is not here yet."""

import json
import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from pickle import UnpicklingError
from typing import TYPE_CHECKING, Any

from platformdirs import user_data_path

from lowtone.errors import InputError, LowtoneError
from lowtone.progress import log
from lowtone.storage import digest, file_digest, write_text

if TYPE_CHECKING:
    from tokenizers import Tokenizer
    from torch import Tensor

# Ends each revision in a model folder of format 1, whose encoders are read as lowtone 0.1 read them.
FIRST_FORMAT = "@0.1"

# In order of preference. A .bin file is read with torch's loader for plain tensors, which runs no code.
_WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json")
_VOCABULARIES = ("tokenizer.json", "*vocab*", "*.model", "*.spm", "*.tiktoken")
_DESCRIPTIONS = ("*config*.json", "modules.json", "*token*.json", "normalizer.json", "merges.txt", "*.codes", "*.jinja")
_FOLDER_REVISION = "folder-"
_LARGEST_REUSED_BLOCK = 2**25 - 2**16  # bytes


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    revision: str

    def has(self, name: str) -> bool:
        return (self.folder / name).is_file()

    def json(self, name: str) -> Any:
        """One of the model's JSON files; an empty dictionary where it has none."""
        return _read_json(self.folder / name)


def resolve(name: str, revision: str | None = None) -> Snapshot:
    """The files of a model, all of them.

    Args:
        name: A name on the model hub, or a folder.
        revision: One that an earlier call returned, to get the very same files.
    """
    first_format = bool(revision and revision.endswith(FIRST_FORMAT))
    revision = revision and revision.removesuffix(FIRST_FORMAT)
    if revision and not re.fullmatch(rf"({_FOLDER_REVISION})?[0-9a-f]{{40}}", revision):
        raise InputError(f"'{name}' is named with a revision that is not a hash. The model folder is damaged.")
    if revision and revision.startswith(_FOLDER_REVISION):
        return _find_folder_again(name, revision)
    if revision is None and (folder := Path(name).expanduser()).is_dir():
        if missing := _missing(folder):
            raise InputError(f"{folder} is not a whole pretrained model: it lacks {missing}.")
        revisions = _folder_revisions(folder)
        for known_as in revisions:
            write_text(_whereabouts(known_as), str(folder.resolve()), overwrite=True)
        return Snapshot(folder.resolve(), revisions[0])
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    return (revision and _seen_whole(name, revision)) or _from_hub(name, revision, first_format)


def public_name(name: str) -> str:
    """A model's name as it may be stored and shared: a folder's own name, without the path to it."""
    return Path(name).expanduser().resolve().name if Path(name).expanduser().is_dir() else name


def agrees(settings: Mapping[str, Any], usual: Mapping[str, Any]) -> bool:
    """Whether each of the `usual` settings is left out or has that value."""
    return all(settings.get(name, value) == value for name, value in usual.items())


def read_weights(snapshot: Snapshot) -> "dict[str, Tensor]":
    """The model's tensors as published, from one file or from its shards."""
    import torch
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    # Once glibc has seen so large a block freed, it keeps a network's activations for reuse. Else the system would
    # wipe fresh pages for every layer, which takes up to a quarter of the time.
    torch.empty(_LARGEST_REUSED_BLOCK, dtype=torch.uint8, device="cpu")
    weights: dict[str, Tensor] = {}
    for name in _weight_files(snapshot.folder, "", _listing(snapshot.folder)):
        path = snapshot.folder / name
        try:
            if path.suffix != ".json":
                weights |= load_file(path) if path.suffix != ".bin" else torch.load(path, "cpu", weights_only=True)
        except (SafetensorError, RuntimeError, UnpicklingError, EOFError) as error:
            raise _damaged(path) from error
    return weights


def require_vocabulary(snapshot: Snapshot) -> None:
    """Without one, transformers would make an empty tokenizer, to which every word is unknown."""
    if not _has_vocabulary(snapshot.folder):
        raise InputError(f"{snapshot.folder} has no tokenizer. Save the model's tokenizer into that folder.")


def read_tokenizer(snapshot: Snapshot) -> "Tokenizer":
    """tokenizer.json, or what transformers makes of older files, which takes seconds."""
    from tokenizers import Tokenizer

    require_vocabulary(snapshot)
    if not snapshot.has("tokenizer.json"):
        with library_loading(snapshot, "a tokenizer"):
            from transformers import AutoTokenizer

            return AutoTokenizer.from_pretrained(snapshot.folder, trust_remote_code=False).backend_tokenizer
    try:
        return Tokenizer.from_file(str(snapshot.folder / "tokenizer.json"))
    except Exception as error:  # the only kind that tokenizers raises
        raise _damaged(snapshot.folder / "tokenizer.json") from error


@contextmanager
def library_loading(snapshot: Snapshot, job: str) -> Iterator[None]:
    """While transformers loads a model: it is quiet, draws none of our random numbers, and fails with one message."""
    import torch
    from transformers import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # its report lists every head that an encoder does not need
    logging.disable_progress_bar()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    except (LowtoneError, MemoryError, torch.OutOfMemoryError):
        raise
    except Exception as error:  # each family and each tokenizer raises its own
        if "trust_remote_code" in str(error):
            raise InputError(f"{snapshot.folder} needs code of its own, which is never run. Name another.") from error
        raise InputError(f"{snapshot.folder} cannot be loaded as {job}: {_first_line(error)}") from error
    finally:
        logging.set_verbosity(verbosity)


def load_whole(model_class: Any, folder: Path | str, **options: Any) -> Any:
    """`from_pretrained`, which would otherwise fill the weights that a checkpoint lacks with random numbers."""
    model, report = model_class.from_pretrained(folder, trust_remote_code=False, output_loading_info=True, **options)
    if missing := sorted(key for key in report["missing_keys"] if not re.search("pooler|masked_spec_embed", key)):
        raise InputError(f"{folder} lacks weights that its kind of model needs, such as {missing[0]}. Name another.")
    return model


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes()) if path.is_file() else {}
    except ValueError as error:
        raise _damaged(path) from error


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged. Delete its folder and run `lowtone fetch`.")


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


# Which files make a model. `offered` names all the files of its folder, or of its repository on the hub.


def _parts(folder: Path) -> list[str]:
    """The model's own folder, as "", and that of each sentence-transformers module, as "2_Dense/"."""
    paths = (PurePosixPath(module["path"]).name for module in _read_json(folder / "modules.json"))
    return list(dict.fromkeys(["", *(f"{path}/" for path in paths if path)]))


def _listing(folder: Path) -> set[str]:
    return {part + path.name for part in _parts(folder) for path in (folder / part).glob("*") if path.is_file()}


def _matching(offered: Collection[str], part: str, patterns: Collection[str]) -> list[str]:
    own = (name.removeprefix(part) for name in offered if name.startswith(part))
    plain = (name for name in own if "/" not in name and not name.startswith("."))
    return sorted(part + name for name in plain if any(fnmatchcase(name, pattern) for pattern in patterns))


def _weight_files(folder: Path, part: str, offered: Collection[str]) -> list[str]:
    first = next((part + name for name in _WEIGHTS if part + name in offered), None)
    if first is None:
        return []
    shards = _read_json(folder / first).get("weight_map", {}).values() if first.endswith(".json") else ()
    return [first, *sorted({part + PurePosixPath(shard).name for shard in shards})]


def _needed(folder: Path, offered: Collection[str]) -> list[str]:
    """It grows as files arrive, since modules.json names folders and an index names shards."""
    small = _DESCRIPTIONS + _VOCABULARIES
    return [
        name for p in _parts(folder) for name in (*_matching(offered, p, small), *_weight_files(folder, p, offered))
    ]


def _missing(folder: Path) -> str | None:
    """Something that the files in `folder` show to be absent."""
    present, parts = _listing(folder), _parts(folder)
    if not present & {"config.json", "modules.json"}:
        return "config.json"
    if not any(_weight_files(folder, part, present) for part in parts if "Dense" not in part):
        return _WEIGHTS[0]
    for part in parts:
        if "Pooling" in part and f"{part}config.json" not in present:
            return f"{part}config.json"
        if "Dense" in part and not _weight_files(folder, part, present):
            return part + _WEIGHTS[0]
    return next((name for name in _needed(folder, present) if name not in present), None)


def _has_vocabulary(folder: Path) -> bool:
    return any(_matching(_listing(folder), part, _VOCABULARIES) for part in _parts(folder))


def _folder_revisions(folder: Path) -> list[str]:
    """The digest of all that decides the model's output, then that of its weights alone, which format 1 stored."""
    present = _listing(folder)
    whole = digest({name: file_digest(folder / name) for name in _needed(folder, present)})
    alone = [file_digest(folder / name) for name in _weight_files(folder, "", present)[:1]]
    return [_FOLDER_REVISION + hashed[:40] for hashed in (whole, *alone)]


def _whereabouts(*model: str) -> Path:
    """Where this computer notes the place of a pretrained model, since a model folder holds no paths."""
    return user_data_path("lowtone") / "encoders" / digest(*model)


def _find_folder_again(name: str, revision: str) -> Snapshot:
    note = _whereabouts(revision)
    for folder in (Path(name), *([Path(note.read_text("utf-8"))] if note.is_file() else [])):
        if not _missing(folder) and revision in _folder_revisions(folder):
            return Snapshot(folder.resolve(), revision)
    raise InputError(
        f"This model was trained with an encoder from a folder called '{name}', which is not here or has changed. "
        "Run `lowtone fetch --encoder FOLDER` once, to say where it is."
    )


def _hub_note(name: str, revision: str) -> Path:
    from huggingface_hub.constants import HF_HUB_CACHE

    return _whereabouts(name, revision, HF_HUB_CACHE)


def _seen_whole(name: str, revision: str) -> Snapshot | None:
    """A model whose files an earlier run listed. It spares `predict` the import of the hub's client."""
    with suppress(OSError, ValueError):
        folder, *files = _hub_note(name, revision).read_text("utf-8").splitlines()
        if files and all(Path(folder, file).is_file() for file in files):
            return Snapshot(Path(folder), revision)
    return None


def _from_hub(name: str, revision: str | None, first_format: bool) -> Snapshot:
    """The hub's cache is shared with other programs, each of which fetches only the files that it needs."""
    from huggingface_hub import get_cached_repo_tree, snapshot_download, try_to_load_from_cache
    from huggingface_hub.errors import CachedRepoTreeNotFoundError

    folder, offered = None, None
    try:
        cached = (try_to_load_from_cache(name, file, revision=revision) for file in ("config.json", "modules.json"))
        if folder := next((Path(path).parent for path in cached if isinstance(path, str)), None):
            revision = folder.name
            with suppress(CachedRepoTreeNotFoundError):
                offered = {file.path for file in get_cached_repo_tree(name, revision=revision)}
        if folder is None or offered is None or _to_fetch(folder, offered):
            log.info(f"Fetching {name}, once. Nothing of your data is sent.")
            folder = Path(snapshot_download(name, revision=revision, allow_patterns=["config.json", "modules.json"]))
            offered = {file.path for file in get_cached_repo_tree(name, revision=folder.name)}
            for _ in range(2):  # shards are known once their index is here
                if wanted := _to_fetch(folder, offered):
                    snapshot_download(name, revision=folder.name, allow_patterns=wanted)
            if absent := _to_fetch(folder, offered):
                raise FileNotFoundError(f"{absent[0]} did not arrive")
    except Exception as error:  # the hub client raises its own, httpx's and the system's
        if folder and _serves_offline(Snapshot(folder, folder.name), offered, first_format):
            return Snapshot(folder, folder.name)
        log.debug(f"Fetching {name} failed: {_first_line(error)}")
        reason = getattr(error, "strerror", None) or "the model hub is out of reach, or does not offer it"
        raise InputError(
            f"The pretrained model '{name}' is {'only partly' if folder else 'not'} on this computer and could not "
            f"be fetched: {reason}. Check the name, or run `lowtone fetch` where there is a network."
        ) from error
    if missing := _missing(folder):
        raise InputError(f"The pretrained model '{name}' has no {missing}. Name another.")
    if not _seen_whole(name, folder.name):
        with suppress(OSError, LowtoneError):  # a home that cannot be written only costs time
            write_text(
                _hub_note(name, folder.name), "\n".join([str(folder), *_needed(folder, offered)]), overwrite=True
            )
    return Snapshot(folder, folder.name)


def _to_fetch(folder: Path, offered: Collection[str]) -> list[str]:
    return [name for name in _needed(folder, offered) if not (folder / name).is_file()]


def _serves_offline(snapshot: Snapshot, offered: Collection[str] | None, first_format: bool) -> bool:
    """Whether what is here will do, when the hub cannot be asked for the rest."""
    if first_format:  # it read no module's weights and no other vocabulary, so it fetched none
        return bool(_weight_files(snapshot.folder, "", _listing(snapshot.folder)))
    if offered is not None:
        return False
    hears = snapshot.has("preprocessor_config.json") and snapshot.json("config.json").get("model_type") != "whisper"
    return not _missing(snapshot.folder) and (hears or _has_vocabulary(snapshot.folder))
