"""The files that the planning commands write, none of which takes the place of another unasked."""

import filecmp
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from affectdyn.errors import StorageError
from affectdyn.files import replacing
from affectdyn.text import visible


def check_outputs(paths: list[Path], may_exist: bool, needed: list[Any]) -> None:
    """Before the work, so that none is wasted. `needed` are other files of the command, or None."""
    places = [path.expanduser().resolve() for path in [*paths, *filter(None, needed)]]
    for path, place in zip(paths, places, strict=False):
        if places.count(place) > 1:
            raise StorageError(f"{visible(path)} is named for two purposes; give each its own file.")
        if place.is_dir() or not place.parent.is_dir():
            raise StorageError(f"Cannot write {visible(path)}: name a file in a folder that exists.")
        if place.exists() and not may_exist:
            raise _taken(path)


@contextmanager
def writing(path: Path, overwrite: bool) -> Iterator[Path]:
    """A finished run may write the same file again."""
    with replacing(path) as scratch:
        yield scratch
        earlier = path.expanduser()
        if not overwrite and earlier.exists() and not filecmp.cmp(scratch, earlier, shallow=False):
            raise _taken(path)


def write_csv(frame: Any, path: Path, overwrite: bool) -> None:
    texts = {name: frame[name].map(_inert) for name in frame.select_dtypes(exclude="number")}
    with writing(path, overwrite) as scratch:
        frame.assign(**texts).rename(columns=_inert).to_csv(scratch, index=False)


def _taken(path: Path) -> StorageError:
    return StorageError(f"{visible(path)} exists; choose another name, or add --overwrite.")


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell
