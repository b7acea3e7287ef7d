"""An audit as plain text."""

from collections.abc import Iterable, Mapping, Sequence
from textwrap import fill

from affectdyn.data.audit import Audit, ScoreAudit, Spread
from affectdyn.text import counted, listed, quoted, visible

_WIDTH = 100
_HEADS = ("", "scores", "pairs", "missing", "per person", "range", "floor", "ceiling", "constant")


def describe(audit: Audit) -> str:
    traits = [f"{quoted(name)} ({counted(known, 'person')})" for name, known in audit.traits.items()]
    blocks = [
        _overview(audit),
        _table([_HEADS, *(_row(name, found) for name, found in audit.columns.items())])
        if audit.columns
        else "",
        _section("Person-level columns", [listed(traits, limit=30)]),
        _section("Text or empty columns", [listed(map(quoted, audit.other_columns), limit=30)]),
        _section("Columns that an analysis would refuse", audit.problems.values()),
        _section("Persons to look at", _persons(audit.columns)),
        _section("Before you fit", audit.advice),
        _section("How the data were read", audit.notes),
    ]
    return "\n\n".join(filter(None, blocks))


def _overview(audit: Audit) -> str:
    lines = [
        f"{counted(audit.persons, 'person')}, {counted(audit.occasions, 'occasion')} in "
        f"{counted(audit.runs, 'run')}",
        f"Occasions a person (least/median/most): {_spread(audit.occasions_per_person)}",
    ]
    if audit.interval_hours:
        lines.append(
            f"Hours between adjacent occasions: {'/'.join(f'{hours:.3g}' for hours in audit.interval_hours)}"
        )
    return "\n".join(lines)


def _spread(counts: Spread) -> str:
    return "/".join(f"{count:.0f}" for count in counts)


def _row(name: str, found: ScoreAudit) -> tuple[str, ...]:
    return (
        visible(name),
        f"{found.scores:,}",
        f"{found.pairs:,}",
        f"{found.missing_share:.1%}",
        _spread(found.scores_per_person),
        f"{found.lowest:.4g} to {found.highest:.4g}",
        f"{found.floor_share:.1%}",
        f"{found.ceiling_share:.1%}",
        str(len(found.constant_persons)),
    )


def _persons(columns: Mapping[str, ScoreAudit]) -> Iterable[str]:
    concerned: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for name, found in columns.items():
        concerned.setdefault(("No variation", found.constant_persons), []).append(quoted(name))
        concerned.setdefault(("No score", found.persons_without_scores), []).append(quoted(name))
    for (what, ids), names in concerned.items():
        if ids:
            who = f"{counted(len(ids), 'person')} ({listed(map(quoted, ids), limit=5)})"
            yield f"{what} in {listed(names, limit=12)} for {who}."


def _table(rows: Sequence[Sequence[str]]) -> str:
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], others)]) for row in rows)


def _section(title: str, lines: Iterable[str]) -> str:
    items = [
        fill(
            line,
            _WIDTH,
            initial_indent="- ",
            subsequent_indent="  ",
            break_long_words=False,
            break_on_hyphens=False,
        )
        for line in lines
        if line
    ]
    return "\n".join([title, *items]) if items else ""
