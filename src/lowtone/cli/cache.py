import shutil
from typing import Annotated

from typer import Option

from lowtone.cli.output import show


def command(clear: Annotated[bool, Option("--clear", help="Delete it. That is always safe.")] = False) -> None:
    """Show where the cache of embeddings is and how large, or clear it."""
    from lowtone.storage.cache import cache_folder

    folder = cache_folder()
    sizes = [file.stat().st_size for file in folder.rglob("*") if file.is_file()]
    if clear:
        shutil.rmtree(folder)
    show(f"{'Cleared' if clear else 'The cache is'} {folder}: {len(sizes)} files, {sum(sizes) / 1e6:.1f} MB.")
    if not clear:
        show("It holds numbers derived from interviews, and no text or audio. `lowtone cache --clear` deletes it.")
