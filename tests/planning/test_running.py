"""The same table on any workers, and after any interruption."""

import multiprocessing
import os
import signal
import sqlite3
import subprocess
import sys
import time
import tracemalloc
from contextlib import closing, suppress

import pandas as pd
import pytest
from planning.populations import QUICK, REGRESSION, TAR, power

import affectdyn as ad
from affectdyn.cli import main
from affectdyn.planning.ledger import Ledger

SAMPLES = {"persons": [10, 20], "occasions": 30, "replications": 5}
MESSY = ad.Design(beeps=5, compliance=0.8, floor=12)


def same(first, second):
    pd.testing.assert_frame_equal(first.tidy(), second.tidy(), check_exact=True)
    pd.testing.assert_frame_equal(first.recovery(), second.recovery(), check_exact=True)


def recorded(path):
    """Each finished replication's duration, which a repeat would change."""
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(path)) as connection:
        return set(connection.execute("SELECT population, T, replication, seconds FROM replications"))
    return set()


@pytest.fixture(scope="module")
def alone():
    return power(TAR, MESSY, QUICK, **SAMPLES)


def test_two_workers_give_the_same_tables(alone):
    same(alone, power(TAR, MESSY, QUICK, **SAMPLES, workers=2))
    adaptive = {"occasions": [20, 90], "search": "occasions", "precision": 0.1}
    same(power(**adaptive), power(**adaptive, workers=2))


def test_a_dask_cluster_gives_the_same_tables(alone):
    from distributed import LocalCluster

    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        same(alone, power(TAR, MESSY, QUICK, **SAMPLES, workers=None, scheduler=cluster.scheduler_address))
        assert cluster.scheduler.n_tasks >= 4


def test_a_cell_does_not_depend_on_the_grid_but_on_the_seed(alone):
    part = power(TAR, MESSY, QUICK, **SAMPLES | {"persons": 20}, false_alarms=False)
    assert part.tidy()["bias"][0] == alone.tidy()["bias"][1]
    assert (
        power(TAR, MESSY, QUICK, **SAMPLES | {"persons": 20}, seed=2).tidy()["bias"][0]
        != part.tidy()["bias"][0]
    )


def test_a_killed_worker_is_replaced(monkeypatch):
    options, add, killed = {"occasions": [20, 30, 40, 50], "replications": 150}, Ledger.add, []
    expected, others = power(**options), set(multiprocessing.active_children())

    def add_and_kill(ledger, outcomes):
        add(ledger, outcomes)
        if not killed and (workers := set(multiprocessing.active_children()) - others):
            killed.append(workers.pop().pid)
            os.kill(killed[0], signal.SIGKILL)

    monkeypatch.setattr(Ledger, "add", add_and_kill)
    same(expected, power(**options, workers=3))
    assert killed


def test_a_killed_run_resumes_without_loss_or_repeats(tmp_path, capsys):
    words = "power --model ar --order 0 --covariate x --set intercept=1 b(x)=0.4 sigma=1 --of b(x)"
    words = [*words.split(), "--occasions", "20", "40", "--replications", "300", "--workers", "1"]
    out, progress = tmp_path / "killed.csv", tmp_path / "killed.csv.progress"
    with subprocess.Popen([sys.executable, "-m", "affectdyn", *words, "--out", out]) as run:
        while run.poll() is None and not (progress.exists() and len(recorded(progress)) > 50):
            time.sleep(0.01)
        run.kill()
    before = recorded(progress)
    assert 50 < len(before) < 1200 and not out.exists()

    assert main([*words, "--out", str(out)]) == 0
    assert before < recorded(progress) and len(recorded(progress)) == 1200
    seed = capsys.readouterr().out.split()[-1].rstrip(".")
    assert main([*words, "--seed", seed, "--out", str(tmp_path / "whole.csv")]) == 0
    assert out.read_bytes() == (tmp_path / "whole.csv").read_bytes()


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 2},
        {"replications": 4},
        {"occasions": 21},
        {"design": ad.Design(floor=0)},
        {"population": REGRESSION.changing({"sigma": 1.000001})},
        {"analysis": ad.Analysis(REGRESSION.model, of="b(x)", level=0.9)},
    ],
    ids=lambda change: next(iter(change)),
)
def test_resuming_with_other_settings_is_refused(tmp_path, change):
    options = {"occasions": 20, "replications": 3, "checkpoint": tmp_path / "run"}
    first = power(**options)
    with pytest.raises(ad.StorageError, match=rf"other settings \({next(iter(change))}"):
        power(**options | change)
    same(first, power(**options))


def test_another_file_is_not_taken_for_progress(tmp_path):
    (tmp_path / "diary.csv").write_text("id,y\n1,2\n")
    with closing(sqlite3.connect(tmp_path / "other.db")) as connection:
        connection.execute("CREATE TABLE settings (name, value)")
    for path in list(tmp_path.iterdir()):
        before = path.read_bytes()
        with pytest.raises(ad.StorageError, match="Cannot keep progress"):
            power(occasions=20, replications=2, checkpoint=path)
        assert path.read_bytes() == before


def test_memory_does_not_grow_with_the_replications(monkeypatch):
    monkeypatch.setattr("affectdyn.planning.runner.LARGEST_BATCH", 20)

    def peak(replications):
        tracemalloc.start()
        try:
            power(occasions=20, replications=replications, false_alarms=False)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(2)
    # Keeping each outcome would take about 1,000 bytes.
    assert peak(700) - peak(100) < 600 * 400
