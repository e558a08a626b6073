"""Curves as people write them, and as instruments export them."""

import io
import json

import numpy as np
import pandas as pd
import pytest
import pyuff
from scipy.io import savemat

from sdofcore import holds_response, read_record, read_response
from sdofcore.cli import main

F = np.r_[400:900:100, 900:1100:25, 1100:1700:100].astype(float)
H = 1 / (1 - (F / 1000) ** 2 + 0.1j * F / 1000)
A, LAG, DRIVE = np.abs(H), -np.angle(H), 2 - 0.05 * np.abs(H)


def table(header, *columns, separator=","):
    rows = [separator.join(f"{value:.9g}" for value in row) for row in zip(*columns, strict=True)]
    return io.BytesIO("\n".join([header, *rows, ""]).encode())


HEADED = {
    "plain": table("Frequency (Hz),Amplitude (mm)", F, A),
    "any order": table("f,A", np.roll(F[::-1], 5), np.roll(A[::-1], 5)),
    "kHz": table("f / kHz;U / V", F / 1e3, A, separator=";"),
    "joined unit": table("freq_MHz,amp", F / 1e6, A),
    "spaced prefix": table("Frequency/ K Hz,V", F / 1e3, A),
    "mHz": table("f (mHz),x", F * 1e3, A),
    "angular": table("ω (rad/s),A", 2 * np.pi * F, A),
    "rpm": table("speed (rpm),vibration (mm/s)", 60 * F, A),
    "decibels": table("Frequency (Hz),Gain (dB)", F, 20 * np.log10(A)),
    "input": table("f (Hz),Vin (V),Vout (V)", F, DRIVE, DRIVE * A),
    "input last": table("Frequenz in Hz,U_C in V,U_0 in V", F, DRIVE * A, DRIVE),
    "ratio beside its parts": table("f (Hz),Vin,Vout,gain", F, DRIVE, DRIVE * A, A),
    "counter": table("Nr,Frequenz,Amplitude", np.arange(F.size) + 1, F, A),
    "period beside": table("f (Hz),T (s),A (cm)", F[::-1], 1 / F[::-1], A[::-1]),
    "set and measured": table("Target frequency,Frequency,Frequency std,V", F + 9, F, 0 * F + 1, A),
    "power": table("Frequency (Hz),PSD (g²/Hz)", F, A**2),
    "root of a density": table("Frequency (Hz),Noise (V/√Hz)", F, A),
    "acceleration is no square": table("Frequency (Hz),a (m/s^2)", F, A),
    "complex": table("Freq (Hz),Real,Imag,Coherence", F, H.real, H.imag, 0 * F + 0.9),
    "parts in brackets": table("Freq,Top (Real),Top (Imag.)", F, H.real, H.imag),
    "lock-in": table("Frecuencia [Hz],X [V],Ruido X [V],Y [V]", F, H.real, A / 99, H.imag),
    "doubled tabs": table("# f (Hz)\tI (mA)\t\tU (mV)", F, A, A**2, separator=" "),
}


@pytest.mark.parametrize("name", HEADED)
def test_a_headed_table_is_known_and_read(name):
    assert holds_response(HEADED[name])
    response = read_response(HEADED[name])
    assert response.frequency == pytest.approx(F)
    assert response.amplitude[:, 0] == pytest.approx(A)


@pytest.mark.parametrize(
    ("header", "errors"),
    [
        ("f,df,A,dA", 0.02 * A),
        ("f,error,A (V),error", 0.02 * A),
        ("f,σ_f,V / V,V std/ uV", 2e4 * A),
        ("F,F STD,V/ V,V STD/ UV", 2e4 * A),
        ("f,u(f),A,A uncertainty (%)", 2 + 0 * A),
    ],
)
def test_error_bars_go_with_their_amplitude(header, errors):
    assert read_response(table(header, F, F / 99, A, errors)).errors[:, 0] == pytest.approx(0.02 * A)


def test_error_bars_may_come_first_and_are_dropped_if_absurd():
    response = read_response(table("A error,A,f error,f", 0.02 * A, A, F / 99, F))
    assert response.errors[:, 0] == pytest.approx(0.02 * A)
    assert read_response(table("f,A,error", F, A, 20 * A)).errors is None


@pytest.mark.parametrize(
    ("label", "values"),
    [("phase", np.degrees(LAG)), ("φ (rad)", LAG), ("Fase", LAG), ("Δt (ms)", 1e3 * LAG / (2 * np.pi * F))],
)
def test_a_phase_becomes_radians(label, values):
    assert read_response(table(f"f (Hz),A,{label}", F, A, values)).phase[:, 0] == pytest.approx(LAG)


def test_a_table_with_no_header_is_read_by_position_and_only_on_request():
    file = table("", F, A, 0.02 * A, np.degrees(LAG))
    response = read_response(file)
    assert np.hstack([response.amplitude, response.errors, response.phase]) == pytest.approx(np.c_[A, 0.02 * A, LAG])
    assert not holds_response(file)


def test_runs_side_by_side_keep_their_own_frequencies():
    response = read_response(table("f1 (Hz),A1,f2 (Hz),A2", F, A, 2 * F, 3 * A), channel="A2")
    assert np.c_[response.frequency, response.amplitude] == pytest.approx(np.c_[2 * F, 3 * A])


def test_an_input_may_be_named():
    response = read_response(table("f (Hz),CH1,CH2", F, DRIVE, DRIVE * A), force="CH1")
    assert response.amplitude[:, 0] == pytest.approx(A)


def test_a_workbook_and_complex_arrays(tmp_path):
    pd.DataFrame({"f (Hz)": F, "A": A}).to_excel(tmp_path / "a.xlsx", index=False)
    savemat(tmp_path / "a.mat", {"H": H, "freq": F})
    np.savez(tmp_path / "a.npz", f=F, H=H)
    for path in tmp_path.iterdir():
        assert holds_response(path)
        assert read_response(path).amplitude[:, 0] == pytest.approx(A)


def universal(path, binary, frequency, *functions):
    for node, (kind, values) in enumerate(functions, 1):
        fields = dict.fromkeys(["rsp_dir", "ref_dir", "ref_node"], 1) | {"rsp_node": node, "func_type": kind}
        is_even = int(np.ptp(np.diff(frequency)) == 0)
        fields |= {"abscissa_spacing": is_even, "abscissa_spec_data_type": 17 if kind == 1 else 18}
        fields |= {"ordinate_spec_data_type": 12, "orddenom_spec_data_type": 13, "x": frequency, "data": values}
        pyuff.UFF(str(path)).write_sets(pyuff.prepare_58(binary=binary, **fields), "add")
    return path


@pytest.mark.parametrize(("binary", "frequency"), [(0, F), (0, 1.0 + np.arange(F.size)), (1, 1.0 + np.arange(F.size))])
def test_universal_responses_are_read_and_their_coherence_is_not(tmp_path, binary, frequency):
    path = universal(tmp_path / "a.uff", binary, frequency, (6, 0 * A + 0.9), (4, H), (4, -2 * H))
    response = read_response(path)
    assert holds_response(path)
    assert response.frequency == pytest.approx(frequency)
    assert response.amplitude * np.exp(1j * response.phase) == pytest.approx(np.c_[H, -2 * H], 1e-4)
    with pytest.raises(ValueError, match="read_response"):
        read_record(path)


def test_a_universal_file_with_a_time_history_is_a_recording_that_also_gives_its_spectrum(tmp_path):
    path = universal(tmp_path / "a.uff", 0, 1.0 + np.arange(F.size), (9, A**2), (1, H.real))
    assert not holds_response(path)
    assert read_response(path).amplitude[:, 0] == pytest.approx(A, 1e-4)


@pytest.mark.parametrize("header", ["time (s),x,Frequency (Hz)", "t,F,x", "Zeit,omega (rad/s),w"])
@pytest.mark.parametrize("rows", [100, 20_000])
def test_a_recording_is_no_curve(header, rows):
    times = np.arange(rows) / 100
    assert not holds_response(table(header, times, 2 + np.sin(9 * times), 5 + times))


def test_a_recording_is_refused_as_a_curve():
    with pytest.raises(ValueError, match="no column of frequencies"):
        read_response(table("time (s),x", F, A))


def test_the_command_knows_a_curve_by_its_header_or_its_kind(tmp_path, capsys):
    headed, bare = tmp_path / "a.csv", tmp_path / "b.csv"
    headed.write_bytes(HEADED["kHz"].getvalue())
    bare.write_bytes(table("", F, A).getvalue())
    for arguments in ([headed], [bare, "--kind", "curve"]):
        assert main(["fit", "--json", *map(str, arguments)]) == 0
        found = json.loads(capsys.readouterr().out)
        assert (found["kind"], found["modes"][0]["zeta"]) == ("curve", pytest.approx(0.05))
    assert main(["fit", str(bare)]) == 1
    assert "--kind curve" in capsys.readouterr().err
