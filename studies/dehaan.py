"""The tables of docs/dehaan2016.md: the paper's simulation study under both presets."""

import pandas as pd
from resume import PROGRESS, markdown

import affectdyn as ad

KEYS = ["population", "N", "T"]


def side_by_side(tables: dict[str, pd.DataFrame], column: str) -> str:
    """A row for each population and N, a column for each T, and "classic / default" in each cell."""
    classic, default = (table.set_index(KEYS)[column].map("{:.2f}".format) for table in tables.values())
    cells = (classic + " / " + default).unstack("T").add_prefix("T = ")
    return markdown(cells.reset_index())


def pooled(recovery: pd.DataFrame) -> pd.DataFrame:
    """Means over the sizes and the three threshold populations."""
    rows = recovery[recovery["population"].str.startswith("TAR")]
    means = rows.groupby("parameter")[["bias", "coverage", "width"]].mean()
    return means.loc[["phi1", "phi2", "delta", "tau", "sd(phi1)", "sd(phi2)"]].map("{:.3f}".format)


def report(rates: dict[str, pd.DataFrame], recovery: dict[str, pd.DataFrame]) -> None:
    phi2 = {
        preset: table[(table["parameter"] == "phi2") & table["population"].str.startswith("TAR")]
        for preset, table in recovery.items()
    }
    classic, default = map(pooled, recovery.values())
    print(side_by_side(rates, "rejection_rate"), side_by_side(phi2, "coverage"), sep="\n\n", end="\n\n")
    print(markdown((classic + " / " + default).reset_index()), end="\n\n")
    for preset, table in rates.items():
        totals = table[["replications", "failed", "unconverged"]].sum().to_dict()
        alarms = table.loc[table["measure"] == "false alarms", "rejection_rate"].mean()
        print(preset, totals, f"false alarms {alarms:.4f}")
        print(table[["lowest_ess", "highest_rhat"]].describe().loc[["min", "50%", "max"]])


if __name__ == "__main__":
    PROGRESS.mkdir(exist_ok=True)
    results = {
        preset: ad.dehaan2016(preset, seed=1, checkpoint=PROGRESS / f"dehaan-{preset}.progress")
        for preset in ("classic", "default")
    }
    report(
        {x: each.tidy() for x, each in results.items()}, {x: each.recovery() for x, each in results.items()}
    )
