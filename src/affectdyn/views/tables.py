"""Tables for a paper: APA-style text, LaTeX and CSV."""

import os
import textwrap
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from affectdyn.errors import StorageError
from affectdyn.files import replacing
from affectdyn.results.base import WIDTH, flat, number
from affectdyn.text import visible

_HEADS = {
    "sd": "SD",
    "se": "SE",
    "df": "df",
    "ess": "ESS",
    "rhat": "R-hat",
    "p_value": "p",
    "n": "n",
    "ssr": "SSR",
}
_HEADS |= {"aic": "AIC", "bic": "BIC", "loglik": "Log-likelihood"}
_LATEX = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {letter: f"{{{letter}}}" for letter in "[]*"}  # after a row's end these would be read as its options
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def p_text(value: float) -> str:
    return "< .001" if value < 0.001 else f"{value:.3f}".removeprefix("0")


def _cell(column: str, value: Any) -> str:
    if pd.isna(value):
        return ""
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if pd.api.types.is_integer(value) or column == "ess":
        return f"{value:,.0f}"
    if pd.api.types.is_float(value):
        return p_text(value) if column == "p_value" else number(value)
    return visible(value)


def _inert(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    if not isinstance(value, str):
        return value
    text = visible(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """A table with its title and note. `frame` holds the numbers unrounded."""

    title: str
    frame: pd.DataFrame
    note: str = ""
    interval: str = "95% CI"

    @cached_property
    def columns(self) -> list[tuple[str, bool, list[str]]]:
        """Each column as printed: its head, whether it holds numbers, and its cells."""
        frame, found = flat(self.frame), []
        bounded = {"lower", "upper"} <= set(frame.columns)
        for name, values in frame.items():
            cells = [_cell(str(name), value) for value in values]
            if bounded and name == "lower":
                ends = zip(cells, frame["upper"], strict=True)
                found.append(
                    (self.interval, True, [low and f"[{low}, {_cell('', high)}]" for low, high in ends])
                )
            elif not (bounded and name == "upper") and any(cells):
                found.append(
                    (_HEADS.get(str(name), visible(name)), pd.api.types.is_numeric_dtype(values), cells)
                )
        return found

    @property
    def rows(self) -> list[tuple[str, ...]]:
        """The printed heads, and then each row."""
        return list(zip(*([head, *cells] for head, _, cells in self.columns), strict=True))

    def text(self) -> str:
        """Plain text in APA's layout: a title, three rules and a note."""
        padded = [
            [
                (cell.rjust if numeric else cell.ljust)(max(map(len, [head, *cells])))
                for cell in [head, *cells]
            ]
            for head, numeric, cells in self.columns
        ]
        head, *body = ("  ".join(line) for line in zip(*padded, strict=True))
        rule, note = "-" * len(head), textwrap.wrap(self.note and f"Note. {visible(self.note)}", WIDTH)
        return "\n".join(map(str.rstrip, [visible(self.title), rule, head, rule, *body, rule, *note]))

    def latex(self) -> str:
        """A `table` environment. It needs the package booktabs."""
        numeric = [is_number for _, is_number, _ in self.columns]
        lines = [
            " & ".join(
                cell.translate(_LATEX).replace("-", "$-$" if at and is_number else "-")
                for cell, is_number in zip(row, numeric, strict=True)
            )
            + r" \\"
            for at, row in enumerate(self.rows)
        ]
        note = rf"\par\smallskip\emph{{Note.}} {visible(self.note).translate(_LATEX)}"
        opening = [r"\begin{table}", rf"\caption{{{visible(self.title).translate(_LATEX)}}}", r"\small"]
        opening += [rf"\begin{{tabular}}{{{''.join('lr'[x] for x in numeric)}}}", r"\toprule"]
        closing = [r"\bottomrule", r"\end{tabular}", *[note] * bool(self.note), r"\end{table}"]
        return "\n".join([*opening, lines[0], r"\midrule", *lines[1:], *closing])

    def csv(self) -> str:
        """The unrounded numbers. Text that starts with =, +, - or @ gets an apostrophe in front."""
        frame = flat(self.frame).astype(object).map(_inert).rename(columns=_inert)
        return frame.to_csv(index=False, lineterminator="\n")

    def exports(self) -> dict[str, bytes]:
        """The content of a file, by its extension. The mark before a CSV tells Excel that it is UTF-8."""
        texts = {".txt": f"{self.text()}\n".encode(), ".tex": f"{self.latex()}\n".encode()}
        return texts | {".csv": self.csv().encode("utf-8-sig")}

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a .txt, .tex or .csv file. An existing one is replaced only with `overwrite`."""
        target, exports = Path(path).expanduser(), self.exports()
        if target.suffix.lower() not in exports:
            raise StorageError(f"Cannot tell the format of {visible(target)}; end it in .txt, .tex or .csv.")
        if target.exists() and not overwrite:
            raise StorageError(f"{visible(target)} exists; choose another name, or pass overwrite=True.")
        with replacing(target) as scratch:
            scratch.write_bytes(exports[target.suffix.lower()])

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        from affectdyn.views.report.page import render

        return render("card.html", tables={"": self})
