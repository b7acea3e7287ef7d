"""Write the simulated study that `affectdyn demo` analyses: ``uv run python studies/make_example.py``."""

from pathlib import Path

import numpy as np
import pandas as pd

import affectdyn as ad

TRUTH = {"tau": 22, "phi1": 0.25, "phi2": 0.5, "sigma": 14, "tau~neuroticism": 7, "start_log_ratio": 0.08}
TRUTH |= {"sd(tau)": 10, "sd(phi1)": 0.1, "sd(phi2)": 0.1, "sd(log_sigma)": 0.25, "cor(phi1,phi2)": 0.5}

rng = np.random.default_rng(1)
person, day, beep = np.indices((80, 12, 8)).reshape(3, -1)
frame = pd.DataFrame({"id": person + 1, "day": day + 1, "beep": beep + 1})
frame["neuroticism"] = rng.normal(3, 0.7, 80).round(1)[person]
frame["sad"] = np.where(rng.random(len(frame)) < 0.2, np.nan, rng.random(len(frame)))
model = ad.MultilevelTAR("sad", predictors=["neuroticism"], scale=(0, 100))
study = model.simulate(TRUTH, ad.read(frame, id="id", day="day", beep="beep"), seed=1)
table = study.to_frame().round({"sad": 0})
table.to_csv(Path(ad.__file__).parent / "simulated_example.csv", index=False, float_format="%g")
