"""Records whose reading is hard to choose: steps, holds, drives, beats, bursts, images, and things that do not ring.

Each case takes a generator and gives a `Case`. Nothing here shares code with an estimator.
"""

import tempfile

import numpy as np
from physics import Case, knocks, modal_response, noisy, steady, swing
from scipy import signal

from sdofcore import Record, read_record


def driven(force, frequency, zeta, rate):
    """Displacement from rest, under a force that is held through each sample."""
    omega = 2 * np.pi * frequency / rate
    top, bottom, _ = signal.cont2discrete(([omega**2], [1, 2 * zeta * omega, omega**2]), 1.0)
    return signal.lfilter(top[0], bottom, force)


def one(values, rate, *modes, **named):
    return Case(Record(values, rate, **named), [(*mode, None) for mode in modes])


def step(rng, zetas):
    frequency, zeta = 10 ** rng.uniform(-1, 4), rng.uniform(*zetas)
    rate = frequency * rng.uniform(40, 300)
    settling = rate / frequency * max(1 / zeta, 2 * zeta) / (2 * np.pi)
    wait, length = round(settling * rng.uniform(0, 4)), round(settling * rng.uniform(6, 30))
    values = driven(np.arange(wait + length) >= wait, frequency, zeta, rate) * rng.choice([-1, 1])
    return one(values + 3 + rng.uniform(0.0005, 0.005) * rng.standard_normal(values.size), rate, (frequency, zeta))


def square_wave(rng):
    frequency, zeta = rng.uniform(3, 6), rng.uniform(0.15, 0.8)
    force = signal.square(2 * np.pi * (np.arange(8000) / 2000 + rng.random()))
    values = noisy(rng, driven(force, frequency, zeta, 1000.0), 0.005)
    return one(np.column_stack([force, values])[500:], 1000.0, (frequency, zeta))


def ringing_square_wave(rng):
    """Each edge comes while the last one still rings."""
    zeta, half = rng.uniform(0.008, 0.03), 40 * rng.uniform(6, 12)
    values = driven(signal.square(np.pi * (np.arange(8000) / half + rng.random())), 1000, zeta, 4e4)
    return one(noisy(rng, values[-round(5 * half) :], 0.01), 4e4, (1000, zeta))


def first_order(rng):
    times = np.arange(rng.integers(500, 5000)) - rng.integers(300)
    values = 1 - np.exp(-np.maximum(times, 0) / rng.uniform(10, 60))
    return one(np.round(200 * values + rng.uniform(0.3, 2) * rng.standard_normal(times.size)), 1e4)


def short_swing(rng, cycles, zetas):
    frequency, zeta, rate = rng.uniform(0.5, 2), rng.uniform(*zetas), rng.choice([30.0, 100.0])
    phase = 2 * np.pi * frequency * np.arange(round(rng.uniform(*cycles) * rate / frequency)) / rate
    values = np.exp(-zeta * phase) * np.cos(phase * np.sqrt(1 - zeta**2) + rng.uniform(0, 7))
    return one(noisy(rng, values, 0.01), rate, (frequency, zeta))


def driven_then_free(rng, logged=False):
    frequency, zeta, t = rng.uniform(0.7, 1.3), rng.uniform(0.005, 0.03), np.arange(50 * 200) / 50
    force = np.sin(2 * np.pi * frequency * (1 + zeta * rng.uniform(-2, 2)) * t) * (t < rng.uniform(100, 150))
    values = noisy(rng, driven(force, frequency, zeta, 50.0), 0.005)
    values = np.column_stack([np.round(1000 * force), values]) if logged else values
    return one(values[rng.choice([0, 3000]) :], 50.0, (frequency, zeta))


def handled(rng):
    """Shaken about, left to swing, and then picked up."""
    frequency, zeta, t = rng.uniform(1, 3), rng.uniform(0.002, 0.01), np.arange(100 * 50) / 100
    force = signal.lfilter([1], [1, -0.9], rng.standard_normal(t.size)) * ((t < rng.uniform(2, 8)) | (t > 47))
    force[150:155] += 40
    return one(noisy(rng, driven(force, frequency, zeta, 100.0), 0.01), 100.0, (frequency, zeta))


def beats(rng):
    low, zeta = rng.uniform(0.45, 0.55), rng.uniform(0.001, 0.004)
    modes = [(low, zeta, 1), (low * rng.uniform(1.05, 1.15), zeta, rng.uniform(0.6, 1))]
    return one(knocks(rng, modes, 30.0, rng.uniform(60, 180), [0]), 30.0, *(mode[:2] for mode in modes))


def with_height(rng):
    """A wide swing of a few dozen cycles, as its sideways place, its height and its angle."""
    angle = swing(rng.uniform(0.7, 1.5), 0.8, rng.uniform(20, 40), 25.0, viscous=0.004, drag=0.02)
    values = np.column_stack([30 * np.sin(angle), -30 * np.cos(angle), angle])
    return one(values + 0.002 * values.std(axis=0) * rng.standard_normal(values.shape), 25.0, (0.8, None))


def long_wide_swing(rng):
    """Some 300 cycles, over which its phase gains tens of turns."""
    angle = swing(rng.uniform(1, 1.5), 1.0, rng.uniform(200, 350), 30.0, viscous=0.0012, drag=rng.uniform(0, 0.004))
    values = np.column_stack([np.sin(angle), -np.cos(angle)])
    return one(values + 0.003 * rng.standard_normal(values.shape), 30.0, (1.0, None))


def wide_swing_with_drag(rng):
    """From nearly level, over so many cycles that no fixed frequency holds a tenth of it."""
    angle = swing(rng.uniform(1.4, 1.55), 0.9, 370, 30.0, viscous=0.0003, drag=0.0018)
    return one(noisy(rng, angle, 0.01), 30.0, (0.9, None))


def burst(rng, rise):
    t = np.arange(50 * 40) / 50 - 5
    force = rng.standard_normal(t.size) * np.clip(t / rise, 0, 1) * np.exp(-np.maximum(t - rise, 0) / 4)
    return one(noisy(rng, modal_response(force, 2, 0.05, 50.0), 0.01), 50.0, (2, 0.05))


def overlapping_knocks(rng):
    modes = [(4, 0.002, 1), (6.7, 0.002, 0.8), (12.2, 0.002, 0.7)]
    force = 0.02 * rng.standard_normal(64 * 240)
    force[(64 * np.cumsum(rng.uniform(12, 28, 8))).astype(int)] += rng.uniform(3, 10, 8)
    values = sum(size * modal_response(force, f, zeta, 64.0) / np.sqrt(f) for f, zeta, size in modes)
    return one(noisy(rng, values, 0.02), 64.0, *(mode[:2] for mode in modes))


def still_axis(rng):
    """A phone's axis that only flickers by its last digit."""
    values = np.round(knocks(rng, [(4, 0.01, 3)], 60.0, 12, [0.5], 0.005), 1)
    still = 0.1 * np.isin(np.arange(values.size), [rng.integers(20, 40), *rng.integers(values.size, size=2)])
    return one(np.column_stack([still, values]), 60.0, (4, 0.01), quantity="acceleration")


def springs_own_pull(rng):
    values = knocks(rng, [(frequency := rng.uniform(1, 2), 0.003, 1)], 100.0, 20, [1], 0.0)
    both = np.column_stack([noisy(rng, values, 0.01), noisy(rng, -0.2 * values, 0.01)])
    return one(both, 100.0, (frequency, 0.003), quantity=["acceleration", "force"])


def unnamed_sweep(rng):
    t, modes = np.arange(200 * 40) / 200, [(rng.uniform(4, 6), 0.01), (rng.uniform(11, 14), 0.008)]
    force = signal.chirp(t, 1, t[-1], 20, phi=90)
    values = sum(modal_response(force, *mode, 200.0, 2) for mode in modes)
    return one(np.column_stack([noisy(rng, force, 0.002), noisy(rng, values, 0.01)]), 200.0, *modes)


def periodic_force(rng, spacing, zeta):
    """Lines of force so far apart, measured, on a spring that distorts a little."""
    t, frequency = np.arange(1000 * 12) / 1000, rng.uniform(60, 80)
    lines = np.arange(spacing, 200, spacing)
    force = np.cos(2 * np.pi * (np.outer(t, lines) + rng.random(lines.size))).sum(axis=1)
    linear = modal_response(force, frequency, zeta, 1000.0)
    cubic = (linear**3 - 3 * linear.var() * linear) / linear.var()
    values = linear - 0.1 * zeta * modal_response(cubic, frequency, zeta, 1000.0)
    both = np.column_stack([noisy(rng, force, 0.002), noisy(rng, values, 0.002)])[2000:-1000]
    return one(both, 1000.0, (frequency, zeta), quantity=["force", "displacement"])


def upsampled(rng, ambient):
    frequency = rng.uniform(4, 12)
    values = (
        noisy(rng, steady(rng, frequency, 0.01, 50.0, 300), 0.01)
        if ambient
        else knocks(rng, [(frequency, 0.01, 1)], 50.0, 12, [0.5], 0.003)
    )
    return one(np.interp(np.arange(2 * values.size) / 2, np.arange(values.size), values), 100.0, (frequency, 0.01))


def polled(rng):
    """A sensor of 50 readings a second, asked 60 times a second."""
    values = knocks(rng, [(frequency := rng.uniform(6, 13), 0.004, 1)], 50.0, 15, [0.5], 0.003)
    return one(values[np.arange(values.size * 6 // 5) * 5 // 6], 60.0, (frequency, 0.004))


def on_a_skirt(rng):
    values = 10 * steady(rng, 30, 0.02, 256.0, 120) + steady(rng, 41, 0.02, 256.0, 120)
    return one(noisy(rng, values, 0.002), 256.0, (30, 0.02), (41, 0.02))


def lost_frames(rng):
    """A pendulum's video that lacks one frame in a hundred, though its times run on evenly."""
    frequency, zeta = rng.uniform(0.6, 1.2), rng.uniform(0.004, 0.01)
    angle = swing(0.3, frequency, 30, 30.0, viscous=zeta)
    values = np.column_stack([np.sin(angle), -np.cos(angle)])[rng.random(angle.size) > 0.01]
    return one(values + 0.001 * rng.standard_normal(values.shape), 30.0, (frequency, None))


def wandering_clock(rng):
    """A slow fall, timed by a clock whose every tick is a little off."""
    frequency, zeta = rng.uniform(0.6, 0.8), rng.uniform(0.0004, 0.0008)
    phase = 2 * np.pi * frequency * np.cumsum(1 + 0.1 * rng.standard_normal(50 * 240)) / 50
    return one(noisy(rng, np.exp(-zeta * phase) * np.cos(phase), 0.005), 50.0, (frequency, zeta))


def wrapped(rng, unsigned):
    """Read from a file: an angle that passes 180°, or a sensor's signed counts written as unsigned."""
    values = knocks(rng, [(frequency := rng.uniform(0.6, 2), 0.01, 1)], 50.0, 30, [1], 0.003)
    values = np.round(5000 * values) % 2**16 if unsigned else (rng.uniform(340, 380) + 60 * values) % 360 - 180
    with tempfile.TemporaryDirectory() as folder:
        table, name = np.column_stack([np.arange(values.size) / 50, values]), "ax" if unsigned else "angle (deg)"
        np.savetxt(path := f"{folder}/log.csv", table, "%.7g", ",", header=f"time (s),{name}", comments="")
        return Case(read_record(path), [(frequency, 0.01, None)])


def bounce_and_sway(rng):
    """A phone on a spring, whose gyroscope sees only a faint sway at nearly half the bounce's frequency."""
    bounce, sway = (knocks(rng, [(f, 0.01, 1)], 60.0, 20, [1], noise) for f, noise in ((1.5, 0.002), (0.73, 0.1)))
    named = {"quantity": ["acceleration", "velocity"], "unit": ["m/s²", "rad/s"]}
    return one(np.column_stack([bounce, sway]), 60.0, (1.5, 0.01), **named)


def switched(rng):
    """A switch's voltage: flat levels and a slow swing that is cut off, and then an edge that rings."""
    t, frequency, zeta = np.arange(12_000) / 500, rng.uniform(8, 12), rng.uniform(0.03, 0.05)
    before = np.select([t < 5, t < 7.3], [0, -0.4 + 0.4 * np.cos(2 * np.pi * (t - 5))], -1)
    values = before + driven(t > rng.uniform(13, 16), frequency, zeta, 500.0)
    return one(noisy(rng, values, 0.005), 500.0, (frequency, zeta))


def ring_on_handling(rng):
    """A small ring-down, on the slow and larger motion of the hand that holds the sensor."""
    slow = signal.lfilter(*signal.butter(2, 0.01), rng.standard_normal(3000))
    frequency = rng.uniform(10, 20)
    return one(slow / slow.std() + knocks(rng, [(frequency, 0.02, 2)], 200.0, 15, [6], 0.02), 200.0, (frequency, 0.02))


def pulsed_circuit(rng):
    """A generator's brief pulse, with its own rounded edges, and the circuit that it sets ringing."""
    frequency, zeta, pulse = rng.uniform(12e3, 16e3), rng.uniform(0.01, 0.1), np.arange(1500) < 20
    channels = driven(pulse, 1.2e5, 0.7, 5e5), driven(pulse, frequency, zeta, 5e5)
    return one(np.column_stack([noisy(rng, each, 0.003) for each in channels]), 5e5, (frequency, zeta))


def periodic_source(rng, pitch, wander, rate, duration, harmonics, on=None):
    """Something that drives itself, as a walker or a voice does: its pace wanders, and its harmonics follow."""
    t = np.arange(round(rate * duration)) / rate
    slow, loud = (np.interp(t, np.linspace(0, duration, 12), rng.standard_normal(12)) for _ in range(2))
    phase = 2 * np.pi * pitch * np.cumsum(1 + wander * slow) / rate
    values = sum(rng.uniform(0.3, 1) / k * np.cos(k * phase + rng.uniform(0, 7)) for k in range(1, harmonics + 1))
    gate = np.clip(50 * np.minimum(t / duration - on[0], on[1] - t / duration), 0, 1) if on else 1
    return one(noisy(rng, values * gate * np.exp(2 * wander * loud), 0.05), rate)


SITUATIONS = {
    "a step, ζ 0.05 to 0.4": lambda rng: step(rng, (0.05, 0.4)),
    "a step, ζ 0.4 to 1": lambda rng: step(rng, (0.4, 1)),
    "a step, ζ 1 to 2": lambda rng: step(rng, (1, 2)),
    "a square wave": square_wave,
    "a square wave that still rings": ringing_square_wave,
    "a first-order step": first_order,
    "three cycles": lambda rng: short_swing(rng, (3, 3.5), (0.01, 0.1)),
    "five to nine cycles, barely damped": lambda rng: short_swing(rng, (5, 9), (0.002, 0.005)),
    "driven, then free": driven_then_free,
    "driven, then free, with the drive": lambda rng: driven_then_free(rng, True),
    "handled before and after": handled,
    "coupled pendulums": beats,
    "a pendulum with its height": with_height,
    "a wide swing of 300 cycles": long_wide_swing,
    "a wide swing with drag": wide_swing_with_drag,
    "a burst that rises in 0.2 s": lambda rng: burst(rng, 0.2),
    "a burst that rises in 2 s": lambda rng: burst(rng, 2),
    "knocks that overlap, on three modes": overlapping_knocks,
    "a still axis": still_axis,
    "the spring's own pull": springs_own_pull,
    "an unnamed sweep": unnamed_sweep,
    "a multisine": lambda rng: periodic_force(rng, 0.5, 0.03),
    "a force of the harmonics of 10 Hz": lambda rng: periodic_force(rng, 10, 0.1),
    "a ring-down upsampled by two": lambda rng: upsampled(rng, False),
    "ambient, upsampled by two": lambda rng: upsampled(rng, True),
    "a sensor polled too fast": polled,
    "a mode on a far larger one's skirt": on_a_skirt,
    "lost frames": lost_frames,
    "a clock that wanders": wandering_clock,
    "an angle that wraps": lambda rng: wrapped(rng, False),
    "unsigned counts": lambda rng: wrapped(rng, True),
    "twenty cycles of a random swing": lambda rng: one(
        noisy(rng, steady(rng, 1, 0.05, 100.0, 20), 0.3), 100.0, (1, 0.05)
    ),
    "a bounce and a faint sway": bounce_and_sway,
    "an edge that rings, after other switching": switched,
    "a ring-down on slow handling": ring_on_handling,
    "a circuit beside its pulse": pulsed_circuit,
    "walking": lambda rng: periodic_source(rng, 1.8, 0.05, 60.0, 100, 5),
    "a vowel": lambda rng: periodic_source(rng, rng.uniform(100, 220), 0.015, 8000.0, 1.5, 14, (0.1, 0.9)),
    "a beep": lambda rng: periodic_source(rng, rng.uniform(400, 900), 0, 8000.0, 1.5, 3, (0.2, rng.uniform(0.4, 0.8))),
}
