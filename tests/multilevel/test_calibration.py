"""The quick form of the joint-distribution test; calibration.py explains it and runs the long form."""

import pytest
from multilevel import calibration

from affectdyn.engines.multilevel import chains

LIMIT = 3.3


def faults(case):
    """Among some 2,000 features a few pass the limit by chance; a fault does so again on fresh seeds."""
    z, moved = calibration.calibrate(case, range(200))
    assert moved > 1  # independent draws would give 1.41, and a stuck chain 0
    suspects = [name for name, score in z.items() if abs(score) > LIMIT]
    again = calibration.calibrate(case, range(200, 800))[0] if suspects else {}
    return {name: (z[name], again[name]) for name in suspects if abs(again[name]) > LIMIT}


@pytest.mark.parametrize("case", calibration.CASES)
def test_every_move_keeps_the_joint_distribution(case):
    assert faults(case) == {}


def test_the_check_notices_a_wrong_prior(monkeypatch):
    class Misled(chains.Chains):
        def __init__(self, problem, *arguments):
            problem.prior.half_t_scale[:] *= 2
            super().__init__(problem, *arguments)

    monkeypatch.setattr(calibration, "Chains", Misled)
    assert faults("few missing")
