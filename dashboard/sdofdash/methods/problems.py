"""The simulated problem on each estimator's tab: its controls, and the record that they give."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from sdofcore import Oscillator, beam_oscillators, simulate, simulate_beam, simulate_forced
from sdofdash.controls import Control
from sdofdash.models.findings import Problem
from sdofdash.study.page import Values

SENSORS = (0.3, 0.5, 0.8, 1.0)


@dataclass(frozen=True)
class Experiment:
    about: str
    sliders: tuple[Control, ...]
    build: Callable[[Values], Problem]


def _system(values: Values) -> tuple[Oscillator, dict[str, float]]:
    system = Oscillator(values["omega_n"], values["zeta"])
    return system, {"omega_n": system.omega_n, "frequency": system.frequency, "zeta": system.zeta}


def _ode(values: Values) -> Problem:
    system, truth = _system(values)
    drive: dict[str, Any] = {"force": "white"} if values["forced"] else {"force": None, "initial": (1.0, 0.0)}
    record = simulate_forced(system, duration=values["duration"], noise=values["noise"], rng=values["seed"], **drive)
    return Problem(record.channel("response"), record.channel("force") if values["forced"] else None, truth=truth)


def _hybrid(values: Values) -> Problem:
    system, truth = _system(values)
    cubic, seed = values["cubic"], values["seed"]
    record = simulate_forced(system, duration=2, force="multisine", cubic=cubic, noise=values["noise"], rng=seed)
    return Problem(record.channel("response"), record.channel("force"), seed=seed, truth=truth | {"cubic": cubic})


def _flow(values: Values) -> Problem:
    system, truth = _system(values)
    record = simulate(system, duration=values["duration"], noise=values["noise"], rng=values["seed"])
    return Problem(record, seed=values["seed"], truth=truth | {"noise": values["noise"]})


def _cantilever(values: Values, positions: tuple[float, ...]) -> Problem:
    stiffness, viscous, seed = values["stiffness"], values["viscous"], values["seed"]
    record = simulate_beam(stiffness, positions=positions, duration=1, viscous=viscous, noise=values["noise"], rng=seed)
    modes = beam_oscillators(stiffness, viscous=viscous)
    truth = {"stiffness": stiffness} | {name: getattr(modes[0], name) for name in ("omega_n", "frequency", "zeta")}
    return Problem(record, beam={"positions": positions, "length": 1.0}, seed=seed, truth=truth, true_modes=modes)


def _beam(values: Values) -> Problem:
    count = values["sensors"]
    return _cantilever(values, tuple(number / count for number in range(1, count + 1)))


def _field(values: Values) -> Problem:
    place = values["withheld"]
    problem = _cantilever(values, (*SENSORS, place))
    return replace(
        problem,
        record=problem.record.channel(*range(len(SENSORS))),
        beam={**problem.beam, "positions": SENSORS},
        withheld=(place, problem.record.channel(-1)),
    )


def _noise(default: float) -> Control:
    return Control("noise", "Noise", 0.001, 0.3, default, step=0.001, unit="%", scale=100)


_OSCILLATOR = (
    Control("omega_n", "Frequency ωₙ", 100, 700, 316.2, step=1, unit="rad/s"),
    Control("zeta", "Damping ratio ζ", 0.02, 0.5, 0.158, step=0.001),
)
_BEAM = (
    Control("stiffness", "Stiffness a", 30, 200, 80, step=1, unit="m⁴/s²"),
    Control("viscous", "Viscous damping c", 0.3, 6, 1, step=0.1, unit="1/s"),
)
EXPERIMENTS = {
    "ode": Experiment(
        "An oscillator is released from rest, or shaken by a measured random force.",
        (
            *_OSCILLATOR,
            _noise(0.01),
            Control("duration", "Record length", 0.125, 4, 0.25, step=0.125, unit="s"),
            Control("forced", "Shaken by a force", 0, 1, 1, step=1, whole=True),
        ),
        _ode,
    ),
    "beam": Experiment(
        "A cantilever of 1 m is bent at its tip and let go. Evenly spaced sensors record it for 1 s.",
        (*_BEAM, _noise(0.01), Control("sensors", "Sensors", 2, 8, 4, step=1, whole=True)),
        _beam,
    ),
    "neural-field": Experiment(
        "A cantilever of 1 m is let go. The network sees sensors at 0.3, 0.5, 0.8 and 1 m, and never a fifth.",
        (*_BEAM, _noise(0.01), Control("withheld", "Withheld sensor", 0.1, 1, 0.65, step=0.01, unit="m")),
        _field,
    ),
    "hybrid": Experiment(
        "A spring that stiffens as x + cubic·x³ is shaken for 2 s by a measured force. At 0 it is linear.",
        (*_OSCILLATOR, _noise(0.01), Control("cubic", "Cubic stiffness", 0, 0.3, 0.1, step=0.01)),
        _hybrid,
    ),
    "flow": Experiment(
        "An oscillator is driven by a random force that nobody measures, as on Explore.",
        (*_OSCILLATOR, _noise(0.05), Control("duration", "Record length", 0.5, 8, 2, step=0.25, unit="s")),
        _flow,
    ),
}
