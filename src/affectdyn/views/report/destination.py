"""Where a report may be written. The command line asks before it spends time on a fit."""

import os
from pathlib import Path

from affectdyn.errors import StorageError
from affectdyn.text import visible

SIGNATURE = '<meta name="generator" content="affectdyn">'


def report_path(path: str | os.PathLike[str], overwrite: bool = False) -> Path:
    target = Path(path).expanduser()
    if target.suffix.lower() not in (".html", ".htm"):
        raise StorageError(f"A report is an HTML file, so {visible(target)} should end in .html.")
    if not target.parent.is_dir():
        raise StorageError(f"There is no folder {visible(target.parent)} to write the report in.")
    if target.is_file() and not overwrite:
        with target.open("rb") as file:
            start = file.read(500)
        if start and SIGNATURE.encode() not in start:
            raise StorageError(f"{visible(target)} exists and is no earlier report; choose another name.")
    return target
