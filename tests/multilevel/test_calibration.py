"""The quick form of the joint-distribution test; calibration.py explains it and runs the long form."""

import pytest
from multilevel import calibration

from affectdyn.engines.multilevel import chains

LIMIT = 4.2  # over some 2,000 features in all


@pytest.mark.parametrize("case", calibration.CASES)
def test_every_move_keeps_the_joint_distribution(case):
    z, moved = calibration.calibrate(case, replications=200)
    assert {name: score for name, score in z.items() if abs(score) > LIMIT} == {}
    assert moved > 1  # independent draws would give 1.41, and a stuck chain 0


def test_the_check_notices_a_wrong_prior(monkeypatch):
    class Misled(chains.Chains):
        def __init__(self, problem, *arguments):
            problem.prior.half_t_scale[:] *= 2
            super().__init__(problem, *arguments)

    monkeypatch.setattr(calibration, "Chains", Misled)
    z, _ = calibration.calibrate("few missing", replications=200)
    assert max(map(abs, z.values())) > LIMIT
