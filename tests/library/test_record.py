import pickle

import numpy as np
import pytest

from sdofcore import Record


def test_a_record_keeps_its_own_copy_and_cannot_change():
    values = np.arange(5.0)
    record = Record(values, 10)
    values[0] = 9
    assert record.values[0] == 0
    with pytest.raises(ValueError, match="read-only"):
        record.values[0] = 1
    with pytest.raises(AttributeError, match="new one"):
        record.sample_rate = 20


def test_masked_samples_and_none_are_missing():
    for values in (np.ma.array([1, 2, 3], mask=[0, 1, 0]), [1, None, 3]):
        np.testing.assert_array_equal(Record(values, 1).values, [1, np.nan, 3])


def test_a_channel_and_a_window_keep_their_labels_and_times():
    record = Record(
        np.arange(40).reshape(20, 2),
        10,
        name=["a", "b"],
        unit="mm",
        quantity=["velocity", None],
        start=1700,
        time_unit="year",
    )
    part = pickle.loads(pickle.dumps(record.channel("a").window(1700.3, 1700.7)))
    assert part.values.tolist() == [6, 8, 10, 12]
    assert part.times == pytest.approx([1700.3, 1700.4, 1700.5, 1700.6])
    assert (part.names, part.units, part.quantity, part.frequency_unit) == (
        ("a",),
        ("mm",),
        "velocity",
        "cycles/year",
    )
    assert record.quantity is None


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Record([], 1), "empty"),
        (lambda: Record([1, -np.inf], 1), r"sample 1 is infinite \(-inf\).*NaN"),
        (lambda: Record([np.nan] * 3, 1), "all 3 samples are missing"),
        (lambda: Record([1j, 2], 1), "real numbers"),
        (lambda: Record(["a"], 1), "real numbers"),
        (lambda: Record(np.zeros((2, 2, 2)), 1), r"shape \(2, 2, 2\)"),
        (lambda: Record([1, 2], 0), "sample_rate=0"),
        (lambda: Record([1, 2], 1, quantity="speed"), "'speed'.*'velocity'"),
        (lambda: Record([1, 2], 1, name=["a", "b"]), "2 entries for 1 channels"),
        (lambda: Record([1, 2], 1, name="a").channel("b"), "no channel 'b'; choose from 'a'"),
        (lambda: Record([1, 2], 1).window(5, 6), "5 to 6 s holds no samples"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()
