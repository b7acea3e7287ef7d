"""The `audit` command."""

from json import dumps
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from affectdyn.cli.reading import ReadOptions

_DEFAULTS = ReadOptions()


def audit(
    file: Path,
    /,
    *,
    y: Annotated[tuple[str, ...], Parameter(negative=())] = (),
    json: Annotated[bool, Parameter(negative=())] = False,
    reading: ReadOptions = _DEFAULTS,
) -> None:
    """Check a data file: persons, usable pairs, missing scores, floors, ceilings and drift.

    Parameters
    ----------
    file
        A CSV, TSV, Excel, SPSS, Stata or Parquet file with one row for each occasion.
    y
        A column of scores to check; repeat it for more. By default, all columns.
    json
        Print the audit as JSON.
    """
    found = reading.study(file).audit(y or None)
    print(dumps(found.to_dict(), indent=2) if json else found)
