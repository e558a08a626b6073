import json
import pickle

import numpy as np
import pytest
from faults import MODE, RATE, response, ring_downs

from sdofcore import Record, identify

RNG = np.random.default_rng(0)
FIRST, SECOND = response(RNG, *MODE), response(RNG, 14, 0.02)


def frequencies(result):
    return [round(mode.frequency) for mode in result.modes]


def test_band_and_window_narrow_the_search():
    both = Record(FIRST + SECOND + np.sin(2 * np.pi * 50 * np.arange(FIRST.size) / RATE), RATE)
    narrowed = identify(both, band=(12, 16))
    assert (frequencies(identify(both)), frequencies(narrowed), narrowed.tones) == ([5, 14], [14], ())
    assert 12 <= narrowed.modes[0].band[0] < narrowed.modes[0].band[1] <= 16
    later = identify(Record(np.concatenate([FIRST, SECOND]), RATE), window=(60, 999))
    assert (frequencies(later), later.record.start, later.record.samples) == ([14], 60, SECOND.size)


@pytest.mark.parametrize(("scale", "offset", "rate"), [(1e-200, 0, RATE), (1e200, 0, 1e-4), (-1, 1e5, 1e7)])
def test_modes_do_not_depend_on_units(scale, offset, rate):
    (before,), (after,) = identify(Record(FIRST, RATE)).modes, identify(Record(FIRST * scale + offset, rate)).modes
    assert (after.frequency / rate, after.zeta) == pytest.approx((before.frequency / RATE, before.zeta), rel=1e-3)


def test_only_live_responses_of_one_quantity_are_used():
    values = np.column_stack([SECOND, FIRST, 0 * FIRST, SECOND, 2 * FIRST])
    quantities = ["force", "velocity", "velocity", None, "velocity"]
    result = identify(Record(values, RATE, name=list("Fabcd"), quantity=quantities, notes=["From the reader."]))
    assert (result.record.names, frequencies(result)) == (("a", "d"), [5])
    assert result.modes[0].shape == pytest.approx([0.5, 1])
    assert [note.split(",")[0] for note in result.notes[:4]] == [
        "From the reader.",
        "Left out 'b'",
        "Left out 'c'",
        "Left out the force 'F'",
    ]


def test_a_result_is_strict_json_and_survives_pickling():
    result = pickle.loads(pickle.dumps(identify(Record(FIRST, RATE))))
    found = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert (found["version"], found["kind"], found["sample_rate"], found["samples"]) == (1, "ambient", RATE, 7680)
    assert found["modes"][0]["zeta_interval"] == list(result.modes[0].interval("zeta"))
    assert (found["modes"][0]["strength"], found["uncertain"], found["frf"]) == (0, [], None)
    assert result.modes[0].row()[0] in str(result.modes[0])


def test_progress_rises_to_one_and_may_cancel():
    shares = []
    identify(Record(FIRST + SECOND, RATE), progress=shares.append)
    assert (shares[0], shares[-1]) == (0, 1)
    assert shares == sorted(shares)

    def cancel(share):
        if share > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        identify(Record(FIRST, RATE), progress=cancel)


@pytest.mark.parametrize("view", ["surface", "track"])
@pytest.mark.parametrize(
    "record", [Record(FIRST, RATE), ring_downs(RNG, [(5, 0.02, 1)], RATE, 6, [0], 0.2)[0]], ids=["ambient", "decay"]
)
def test_a_modes_views_survive_pickling_and_report_their_progress(record, view):
    (mode,), shares = identify(record).modes, []
    copied = getattr(pickle.loads(pickle.dumps(mode)), view)(progress=shares.append)
    np.testing.assert_equal(vars(copied), vars(getattr(mode, view)()))
    assert (shares[-1], shares) == (1, sorted(shares))


@pytest.mark.parametrize(
    "values",
    [np.arange(999), 3.7 * np.arange(1000) + 2, np.arange(999) == 500, np.arange(999) > 300, np.arange(32) % 2],
)
def test_shapes_that_do_not_ring_hold_no_mode(values):
    assert identify(Record(values, 1)).modes == ()


@pytest.mark.parametrize(
    ("record", "arguments", "message"),
    [
        (Record(FIRST[:13], RATE), {}, "too short, with 13 samples"),
        (Record(np.full(99, 2.5), RATE), {}, "constant at 2.5"),
        (Record(FIRST, RATE, quantity="force"), {}, "a force, not a response"),
        (Record(FIRST.reshape(1, -1).repeat(40, 0), RATE), {}, "7680 channels of 40 samples"),
        (Record(FIRST, RATE), {"band": (8, 2)}, "lower end first"),
        (Record(FIRST, RATE), {"band": (70, 90)}, "0 to 64 Hz"),
        (Record(FIRST, RATE), {"band": (5, 5.01)}, "at least 0.167 Hz wide"),
        (Record(FIRST, RATE), {"band": 5}, "two ends"),
        (Record(FIRST, RATE), {"kind": "forced"}, "needs its force"),
        (Record(FIRST, RATE), {"kind": "free"}, "ambient.*decay.*forced"),
        (Record(FIRST, RATE), {"force": "F"}, "no channel 'F'"),
        (Record(FIRST, RATE), {"force": Record(FIRST[:99], RATE)}, "same clock"),
        (Record(FIRST, RATE), {"window": (70, 80)}, "within 0 to 60"),
    ],
)
def test_bad_input_is_named(record, arguments, message):
    with pytest.raises(ValueError, match=message):
        identify(record, **arguments)


@pytest.mark.parametrize("seed", range(20))
def test_any_mixture_of_odd_signals_gets_an_answer(seed):
    rng = np.random.default_rng(seed)
    t = np.arange(int(10 ** rng.uniform(1.8, 3.7)))
    omega, start = 10 ** rng.uniform(np.log10(6 / t.size), 0.49), rng.integers(t.size)
    parts = [
        np.exp(-(10 ** rng.uniform(-4, -0.3)) * omega * np.abs(t - start)) * np.cos(omega * t) * (t >= start),
        np.sign(np.sin(omega * t)),
        np.sin(omega * t**2 / (2 * t.size)),
        rng.standard_normal(t.size).cumsum(),
        t == start,
    ]
    values = np.column_stack(parts) @ (rng.standard_normal((5, rng.integers(1, 4))) * 10 ** rng.uniform(-4, 0, (5, 1)))
    values[start : start + rng.integers(t.size // 10)] = np.nan
    result = identify(Record(values, 1), kind=rng.choice([None, "ambient", "decay"]))
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["samples"] == t.size
    assert all(0 < mode.frequency < 0.6 and 0 < mode.zeta < 11 for mode in result.modes)
