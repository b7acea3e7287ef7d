"""The main job from the command line."""

import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from multilevel.studies import tar_scores

import affectdyn as ad
from affectdyn.cli import main

READ = ["--id", "id", "--day", "day", "--beep", "beep"]


@pytest.fixture
def frame():
    table = pd.DataFrame(np.indices((20, 6, 8)).reshape(3, -1).T + 1, columns=["id", "day", "beep"])
    first, second = (tar_scores(persons=20, occasions=48, seed=seed).ravel().round(2) for seed in (0, 1))
    return table.assign(mood=first, stress=second, trait=np.sin(table["id"]))


@pytest.fixture
def fit(frame, tmp_path, capsys):
    def run(*options, table=frame):
        table.to_csv(tmp_path / "diary.csv", index=False)
        status = main(["fit", str(tmp_path / "diary.csv"), *READ, "--seed", "1", *options])
        return status, *capsys.readouterr()

    return run


def test_the_demo_is_labelled_simulated_and_finds_its_truth(capsys):
    assert main(["demo"]) == 0
    text = capsys.readouterr().out
    assert text.startswith("SIMULATED DATA") and "Verdict: state-dependent. delta" in text
    assert "Verdict: no evidence. delta~neuroticism" in text and "Converged" in text


def test_json_and_the_saved_fit_are_the_librarys_fit(fit, frame, tmp_path):
    options = ["--y", "mood", "--predictor", "trait", "--prior", "sd(tau)=half_t(3)", "--min-scores", "10"]
    status, out, _ = fit(*options, "--json", "--checks", "--save", str(tmp_path / "fit.nc"))
    found = json.loads(out)
    model = ad.MultilevelTAR("mood", predictors=["trait"], priors={"sd(tau)": ad.HalfT(3)})
    expected = model.fit(ad.read(frame, id="id", day="day", beep="beep"), seed=1)
    assert status == 0 and found["converged"] and found["outcomes"]["mood"]["pairs"] == 20 * 6 * 7
    assert (
        found["parameters"]
        == expected.tidy().to_dict("index")
        == ad.load(tmp_path / "fit.nc").to_dict()["parameters"]
    )
    assert found["state_dependence"]["verdict"] == expected.state_dependence().verdict
    assert any("night" in note for note in found["notes"]) and found["predictive_checks"]


@pytest.mark.parametrize(
    ("options", "parameter"),
    [
        ("--y mood --model multilevel-ar --order 2 --innovations student", "phi_lag2"),
        ("--y mood --preset classic --trend --cycle day", "day_cos"),
        ("--y mood stress --influence state-dependent", "mood.beta_delta"),
        ("--y mood --regime-covariate stress --scores censored --scale -5 40", "beta2(stress)"),
        ("--y mood --threshold-variable stress --delay 2 --common-thresholds --intercepts", "intercept2"),
        ("--y mood --regimes 3 --order 2 1 1 --regime-variance", "sigma3"),
        ("--y mood --hysteresis", "tau2"),
        ("--y mood --model multilevel-discounting --input stress", "half_life"),
    ],
)
def test_every_model_can_be_asked_for(fit, options, parameter):
    status, out, _ = fit(*options.split(), "--draws", "20", "--warmup", "20", "--chains", "2")
    assert status == 0 and f"\n{parameter} " in out and "NOT CONVERGED" in out


@pytest.mark.parametrize(
    ("spoil", "options", "words"),
    [
        (lambda t: t, "--y moood", ["'moood'", "'mood'"]),
        (
            lambda t: t.assign(mood=t["mood"].astype(str).mask(t.index == 4, "tired")),
            "--y mood",
            ["'mood'", "row 6", "'tired'"],
        ),
        (lambda t: pd.concat([t, t[3:4].assign(mood=1.5)]), "--y mood", ["5", "962", "--duplicates"]),
        (lambda t: t, "--y mood --predictor stress", ["'stress'", "rows 2"]),
        (lambda t: t[t["id"] < 4], "--y mood", ["'mood'", "3 persons", "--model tar"]),
        (lambda t: t, "--y mood --model multilevel-ar --regimes 3", ["--regimes"]),
        (lambda t: t, "--y mood --model tar --chains 2", ["--chains"]),
        (lambda t: t, "--y mood --prior phi1=flat", ["normal(mean, sd)"]),
    ],
)
def test_bad_input_gets_one_line_and_a_failing_status(fit, frame, spoil, options, words):
    status, out, error = fit(*options.split(), table=spoil(frame))
    assert (status, out, error.count("\n")) == (1, "", 1)
    assert [word for word in words if word not in error] == []


def test_saving_never_overwrites_the_data(fit, frame, tmp_path):
    status, _, error = fit("--y", "mood", "--save", str(tmp_path / "diary.csv"))
    assert status == 1 and "overwrite the data" in error
    assert len(pd.read_csv(tmp_path / "diary.csv")) == len(frame)


def test_a_column_name_cannot_steer_the_terminal(fit, frame):
    name = "[red]mood\x1b[2J"
    status, out, _ = fit("--y", name, "stress", "--draws", "20", table=frame.rename(columns={"mood": name}))
    assert status == 0 and "\x1b" not in out and "[red]mood\\x1b[2J.phi1" in out


def test_help_loads_nothing_heavy():
    code = "import sys; from affectdyn.cli import main; main(['fit', '--help']); "
    code += "print(sys.modules.keys() & {'numpy', 'pandas', 'numba'})"
    out = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "--predictor" in out and out.endswith("set()\n")


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_ends_a_run_without_a_traceback(fit, tmp_path):
    fit("--y", "mood", "--draws", "20")
    command = [
        sys.executable,
        "-m",
        "affectdyn",
        "fit",
        str(tmp_path / "diary.csv"),
        *READ,
        "--y",
        "mood",
        "--warmup",
        "10000000",
    ]
    terminal = os.environ | {"FORCE_COLOR": "1", "TERM": "xterm"}
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        env=terminal,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        shown = b""
        while b"Warming up" not in shown and process.poll() is None:
            shown += process.stderr.read1()
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        shown += process.communicate(timeout=60)[1]
    assert process.returncode == 130 and b"Warming up" in shown and b"Traceback" not in shown


def test_the_main_job_on_real_data(shared, capsys):
    assert (
        main(
            ["fit", str(shared / "data/esm/rowland2020.csv"), "--y", "happy", *READ, "--seed", "1", "--json"]
        )
        == 0
    )
    found = json.loads(capsys.readouterr().out)
    assert (
        found["converged"]
        and found["persons"] == 125
        and found["outcomes"]["happy"]["treatment"] == "censored"
    )
