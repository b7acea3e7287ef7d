"""Run seeded jobs on several cores, keeping each result on disk so that a study can be resumed."""

import json
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd

PROGRESS = Path(__file__).parent / "progress"


def results(name: str, job: Callable[..., dict], keys: Sequence[tuple], workers: int = 1) -> pd.DataFrame:
    """`job(*key)` for every key. Delete the study's file in `progress/` to start afresh."""
    PROGRESS.mkdir(exist_ok=True)
    path = PROGRESS / f"{name}.jsonl"
    # A line without its ending was cut off in the writing.
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    path.write_text("".join(f"{line}\n" for line in lines))
    done = {tuple(key): result for key, result in map(json.loads, lines)}
    waiting = [key for key in keys if key not in done]
    with ProcessPoolExecutor(workers) as pool, path.open("a") as file:
        for key, result in zip(
            waiting, pool.map(job, *zip(*waiting, strict=True)) if waiting else [], strict=True
        ):
            print(json.dumps([key, result]), file=file, flush=True)
            done[key] = result
    return pd.DataFrame([done[key] for key in keys])


def markdown(table: pd.DataFrame) -> str:
    rows = [list(table.columns), ["---"] * table.shape[1], *table.astype(str).to_numpy().tolist()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
