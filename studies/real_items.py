"""Default fits of every affect item in five public data sets, beside the classic preset.

    uv run python studies/real_items.py [data set or data set:item ...]

It needs ../shared/data/esm, can be resumed, and prints the table of docs/verdict.md.
"""

import sys
from pathlib import Path
from time import perf_counter, process_time

import numpy as np
from resume import markdown, results

import affectdyn as ad

FOLDER = Path(__file__).parents[2] / "shared/data/esm"
DAYS = {"day": "day", "beep": "beep"}
DATA = {
    "bringmann2013": (DAYS | {"period": "period"}, "cheerful relaxed worry sad fearful"),
    "bringmann2016": ({"time": "occasion", "missing": [9999]}, "happy relaxed sad depressed anxious angry"),
    "fried2021": (DAYS | {"duplicates": "first"}, "worry nervous hard_to_relax irritable angry anhedonia"),
    "rowland2020": (DAYS, "happy relaxed satisfied excited depressed sad angry anxious"),
    "wright_diary": (
        {"time": "day"},
        "alert attentive active determined inspired nervous upset afraid ashamed hostile",
    ),
}


def analyse(name: str, item: str) -> dict:
    study = ad.read(FOLDER / f"{name}.csv", id="id", **DATA[name][0])
    classic = ad.MultilevelTAR(item, preset="classic").fit(study, seed=1, draws=1000, progress=False)
    began, cpu = perf_counter(), process_time()
    fit = ad.MultilevelTAR(item).fit(study, seed=1, progress=False)
    verdict, scores = fit.state_dependence(), study.scores(item)
    why = ["regime hardly observed"] * ("hardly observed" in str(verdict)) + ["not converged"] * (
        not fit.converged
    )
    row = {
        "data": name,
        "item": item,
        "floor": f"{np.mean(scores[~np.isnan(scores)] == np.nanmin(scores)):.0%}",
        "classic delta": "{:.2f} [{:.2f}, {:.2f}]".format(
            *classic.tidy().loc["delta", ["estimate", "lower", "upper"]]
        ),
        "default delta": f"{verdict.estimate:.2f} [{verdict.lower:.2f}, {verdict.upper:.2f}]",
        "p": "" if why else f"{verdict.p_value:.3f}",
        "verdict": verdict.verdict + (f" ({', '.join(why)})" if why else ""),
        "seconds": round(perf_counter() - began, 1),
        "CPU seconds": round(process_time() - cpu, 1),
    }
    print(*row.values(), file=sys.stderr)
    return row


if __name__ == "__main__":
    keys = [(name, item) for name, (_, items) in DATA.items() for item in items.split()]
    keys = [key for key in keys if not sys.argv[1:] or {key[0], ":".join(key)} & set(sys.argv)]
    print(markdown(results("real_items", analyse, keys)))
