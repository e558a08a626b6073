import pickle

import numpy as np
import pytest
from finite_elements import released_beam

from sdofcore import Oscillator, Record, fit_beam, simulate, simulate_beam

PLACES, TIMES = np.array([0.3, 0.5, 0.8]), np.arange(512) / 512
# Textbook values of β₁ and β₂.
ROOTS = {"cantilever": (1.875104, 4.694091), "pinned": (np.pi, 2 * np.pi), "clamped": (4.730041, 7.853205)}


@pytest.mark.parametrize("supports", ROOTS)
def test_a_finite_element_beam_gives_back_its_stiffness_damping_and_motion(supports):
    clean, _, zeta = released_beam(80, supports, [*PLACES, 0.65], TIMES)
    values = 1e-3 * (clean[:, :3] + np.random.default_rng(0).normal(0, 0.002, (512, 3))) + 5
    values[50:60, 1] = np.nan
    fit = pickle.loads(pickle.dumps(fit_beam(Record(values, 512), positions=2 * PLACES, length=2, supports=supports)))
    assert fit.stiffness == pytest.approx(80 * 2**4, rel=2e-4)
    assert [mode.omega_n for mode in fit.modes[:2]] == pytest.approx(np.square(ROOTS[supports]) * 80**0.5, rel=1e-4)
    assert [mode.zeta for mode in fit.modes[:2]] == pytest.approx(zeta[:2], rel=0.1)
    assert 1e3 * fit.displacement([1.3], TIMES)[:, 0] == pytest.approx(clean[:, 3], abs=0.01)
    assert f"{supports} beam" in str(fit)


@pytest.mark.parametrize("supports", ROOTS)
def test_the_simulator_agrees_with_finite_elements(supports):
    values = simulate_beam(80, positions=PLACES, duration=1, supports=supports).values
    assert values / np.abs(values).max() == pytest.approx(released_beam(80, supports, PLACES, TIMES)[0], abs=2e-3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"positions": [0.3, 0.5, 1.2]}, "1.2 is off the beam.*identify"),
        ({"positions": [0.3]}, "1 positions for 3 channels"),
        ({"supports": "free"}, "'free'"),
        ({"supports": "pinned"}, "check the supports"),
    ],
)
def test_a_wrong_description_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        fit_beam(simulate_beam(80, positions=PLACES, duration=1), **{"positions": PLACES, "length": 1} | changes)


def test_ambient_vibration_is_refused():
    with pytest.raises(ValueError, match="use identify"):
        fit_beam(simulate(Oscillator(31, 0.05), duration=10, sample_rate=64, rng=0), positions=[1], length=1)


@pytest.mark.parametrize("delay", [0, 0.03])
def test_rest_is_assumed_only_where_the_record_starts_from_it(delay):
    clean = released_beam(80, "cantilever", PLACES, TIMES + delay)[0]
    fit = fit_beam(
        Record(clean + np.random.default_rng(0).normal(0, 0.03, clean.shape), 512), positions=PLACES, length=1
    )
    assert fit.from_rest == (delay == 0)
    assert fit.stiffness == pytest.approx(80, rel=0.002)
