import numpy as np
import pytest

from sdofcore import Oscillator, Record, fit_kernel, simulate

PAPER = Oscillator(316.2, 0.158)


@pytest.mark.parametrize(("count", "duration"), [(4, 0.5), (40, 0.5), (200, 1 / 16)])
@pytest.mark.parametrize(
    ("system", "fault"),
    [
        (PAPER, {"tone": (120, 2)}),
        (PAPER, {"tone": (250, 2)}),
        (PAPER, {"force_memory": 0.02}),
        (Oscillator(316.2, 0.005), {"second_mode": Oscillator(700, 0.005)}),
    ],
)
def test_a_steady_fault_is_not_called_unsteady(system, fault, count, duration):
    for seed in range(4):
        record = simulate(system, duration=count * duration, rng=seed, **fault)
        (problem,) = fit_kernel(record, segment_duration=duration).problems
        assert "correlated" in problem


def test_a_coloured_force_that_doubles_has_both_problems():
    record = simulate(PAPER, duration=8, force_memory=0.004, rng=0)
    correlated, unsteady = fit_kernel(Record(record.values * np.where(record.times > 4, 2, 1), 512)).problems
    assert "correlated" in correlated
    assert "not steady" in unsteady
