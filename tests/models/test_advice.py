"""A refusal leads to a method that answers, and its advice can be followed."""

import numpy as np
import pytest

import sdofcore as sd

AMBIENT = sd.simulate(sd.Oscillator(316.2, 0.05), duration=8, second_mode=sd.Oscillator(900, 0.02), rng=0)


@pytest.mark.parametrize("method", [sd.fit_ode, sd.flow_posterior, lambda record: sd.fit_hybrid(record, force=None)])
def test_every_method_that_a_refusal_names_takes_the_record(method):
    with pytest.raises(sd.RefusalError) as refusal:
        method(AMBIENT)
    assert refusal.value.instead
    for name in refusal.value.instead:
        assert getattr(sd, name)(AMBIENT).modes


@pytest.mark.parametrize("method", [sd.half_power, sd.ssi])
def test_nobody_is_told_to_widen_a_band_that_they_did_not_give(method):
    with pytest.raises(sd.RefusalError) as refusal:
        method(sd.Record(np.arange(999), 1))
    assert "widen" not in refusal.value.advice
