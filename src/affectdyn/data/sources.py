"""Opening whatever holds the data: a file of any supported format, or a data frame."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from affectdyn.data import limits
from affectdyn.data.delimited import read_delimited
from affectdyn.data.header import HEAD_ROWS, Request, given_header, header_row
from affectdyn.data.table import Table, table_from
from affectdyn.data.wording import folded, option
from affectdyn.errors import DataError
from affectdyn.text import listed, quoted, visible


def open_table(source: Any, request: Request) -> Table:
    if isinstance(source, str | os.PathLike):
        return _from_file(Path(source).expanduser(), request)
    if isinstance(source, pd.DataFrame | pd.Series):
        return _from_pandas(pd.DataFrame(source), request)
    if type(source).__module__.startswith("polars."):
        return _from_polars(source.lazy().collect(), request)
    raise DataError(f"Cannot read a {type(source).__name__}; give a path, or a pandas or polars data frame.")


def _from_file(path: Path, request: Request) -> Table:
    if not path.is_file():
        raise DataError(f"There is no file {visible(path)}; check the path.")
    if (size := path.stat().st_size) > limits.MAX_FILE_BYTES:
        raise DataError(
            f"{visible(path)} holds {size / 1e9:.1f} GB, above the limit of {limits.MAX_FILE_BYTES / 1e9:g} "
            "GB; export only the columns that you need."
        )
    suffix = path.suffix.lower()
    if suffix in _UNSUPPORTED:
        raise DataError(f"Cannot read {suffix} files such as {visible(path)}; unpack it or export it as CSV.")
    kind, reader = _READERS.get(suffix, ("a text table", read_delimited))
    try:
        return reader(path, request)
    except (DataError, ImportError, MemoryError):
        raise
    except Exception as error:  # the libraries share no base class for a damaged file
        cause = visible(str(error).strip().split("\n")[0][:120])
        raise DataError(
            f"Cannot read {visible(path)} as {kind} ({cause}); check the file and its extension."
        ) from error


def _from_pandas(frame: pd.DataFrame, request: Request) -> Table:
    """Rows go by their index labels if those are whole numbers, and otherwise by position."""
    numbers = (
        frame.index.to_numpy()
        if frame.index.dtype.kind in "iu" and frame.index.name is None
        else np.arange(len(frame))
    )
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    # A copy, because columns are checked on first use, perhaps after the caller has changed the frame.
    frame = frame.reset_index(levels) if levels else frame.copy()
    header = given_header(request, frame.shape[1]) if request.names else list(frame.columns)
    return table_from(header, [column for _, column in frame.items()], numbers, request.id)


def _from_polars(frame: Any, request: Request) -> Table:
    return _from_pandas(pd.DataFrame({column.name: _pandas_column(column) for column in frame}), request)


def _pandas_column(column: Any) -> Any:
    """Polars' own conversion needs pyarrow, which would slow every start of pandas."""
    if zone := getattr(column.dtype, "time_zone", None):
        return pd.Series(column.to_numpy()).dt.tz_localize("UTC").dt.tz_convert(zone)
    if column.dtype.is_integer() and column.null_count():
        return pd.arrays.IntegerArray(column.fill_null(0).to_numpy(), column.is_null().to_numpy())
    if column.dtype.base_type().__name__ == "Enum":
        return pd.Categorical(column.to_numpy(), column.dtype.categories.to_list())
    return pd.Series(column.to_list(), dtype=object) if column.dtype.is_nested() else column.to_numpy()


def _read_parquet(path: Path, request: Request) -> Table:
    import polars

    return _counted_from_one(_from_polars(polars.read_parquet(path.read_bytes()), request))


def _read_statistical(path: Path, request: Request) -> Table:
    import pyreadstat

    reader: Any = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    # By default pyreadstat turns the values that the file declares missing into NaN.
    frame, facts = reader(path, dates_as_pandas_datetime=True)
    return replace(_counted_from_one(_from_pandas(frame, request)), value_labels=facts.variable_value_labels)


def _counted_from_one(table: Table) -> Table:
    return replace(table, numbers=table.numbers + 1)


def _read_workbook(path: Path, request: Request) -> Table:
    with pd.ExcelFile(path, engine="calamine") as book:
        sheet = _sheet(book, request)
        frame = pd.read_excel(book, sheet, header=None, dtype=object, keep_default_na=False, na_values=[""])
        others = len(book.sheet_names) - 1
    at = header_row(frame.head(HEAD_ROWS).fillna("").map(str).to_numpy().tolist(), request)
    start = 0 if at is None else at + 1
    header = given_header(request, frame.shape[1]) if request.names else list(frame.iloc[start - 1])
    columns = [column.iloc[start:].infer_objects() for _, column in frame.items()]
    table = table_from(header, columns, np.arange(start, len(frame)) + 1, request.id)
    if request.sheet is not None or not others:
        return table
    return table.noting(f"Read only the sheet {quoted(sheet)}; {option('sheet')} picks another.")


def _sheet(book: pd.ExcelFile, request: Request) -> str:
    """The sheet asked for, or else the first with the columns that the user named."""
    sheets = {folded(name): str(name) for name in book.sheet_names}
    if request.sheet is not None:
        if folded(request.sheet) not in sheets:
            choices = listed(map(quoted, sheets.values()), limit=20)
            raise DataError(f"There is no sheet {quoted(request.sheet)}; choose among {choices}.")
        return sheets[folded(request.sheet)]
    for name in sheets.values() if len(sheets) > 1 else ():
        head = pd.read_excel(book, name, header=None, nrows=HEAD_ROWS).to_numpy().ravel()
        if set(map(folded, request.expected)) <= set(map(folded, head)):
            return name
    return next(iter(sheets.values()))


_READERS: dict[str, tuple[str, Callable[[Path, Request], Table]]] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], ("a workbook", _read_workbook)),
    **dict.fromkeys([".sav", ".zsav"], ("an SPSS file", _read_statistical)),
    ".dta": ("a Stata file", _read_statistical),
    **dict.fromkeys([".parquet", ".pq"], ("Parquet", _read_parquet)),
}
_UNSUPPORTED = {
    ".rds",
    ".rdata",
    ".rda",
    ".mat",
    ".sas7bdat",
    ".json",
    ".zip",
    ".gz",
    ".nc",
    ".pkl",
    ".feather",
}
