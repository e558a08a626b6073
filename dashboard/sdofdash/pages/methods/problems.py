"""The simulated problem on each estimator's tab: its controls, and the record that they give."""

from dataclasses import replace
from typing import Any, ClassVar

import param

from sdofcore import Oscillator, beam_oscillators, simulate, simulate_beam, simulate_forced
from sdofdash.pages.methods.models import Problem
from sdofdash.parameters import Quantity, Seeded

SENSORS = (0.3, 0.5, 0.8, 1.0)


def _noise(default: float) -> Quantity:
    return Quantity(default, bounds=(0.001, 0.3), step=0.001, label="Noise", unit="%", scale=100)


def _truth(system: Oscillator) -> dict[str, float]:
    return {"omega_n": system.omega_n, "frequency": system.frequency, "zeta": system.zeta}


class Experiment(Seeded):
    about: ClassVar[str]
    advice: ClassVar[str] = "lower the noise"  # if the method refuses the record

    def problem(self) -> Problem:
        raise NotImplementedError


class _Oscillator(Experiment):
    omega_n = Quantity(316.2, bounds=(100, 700), step=1, label="Frequency ωₙ", unit="rad/s")
    zeta = Quantity(0.158, bounds=(0.02, 0.5), step=0.001, label="Damping ratio ζ")


class _Cantilever(Experiment):
    stiffness = Quantity(80.0, bounds=(30, 200), step=1, label="Stiffness a", unit="m⁴/s²")
    viscous = Quantity(1.0, bounds=(0.3, 6), step=0.1, label="Viscous damping c", unit="1/s")
    noise = _noise(0.01)

    def _sensed_at(self, positions: tuple[float, ...]) -> Problem:
        stiffness, viscous, seed = self.stiffness, self.viscous, self.seed
        record = simulate_beam(stiffness, positions=positions, duration=1, viscous=viscous, noise=self.noise, rng=seed)
        modes = beam_oscillators(stiffness, viscous=viscous)
        truth = {"stiffness": stiffness} | _truth(modes[0])
        return Problem(record, beam={"positions": positions, "length": 1.0}, seed=seed, truth=truth, true_modes=modes)


class Ode(_Oscillator):
    about = "An oscillator is released from rest, or shaken by a measured random force."
    advice = "raise the record length, or lower the noise"
    noise = _noise(0.01)
    duration = Quantity(0.25, bounds=(0.125, 4), step=0.125, label="Record length", unit="s")
    forced = param.Boolean(True, label="Shaken by a force")

    def problem(self) -> Problem:
        system = Oscillator(self.omega_n, self.zeta)
        drive: dict[str, Any] = {"force": "white"} if self.forced else {"force": None, "initial": (1.0, 0.0)}
        record = simulate_forced(system, duration=self.duration, noise=self.noise, rng=self.seed, **drive)
        force = record.channel("force") if self.forced else None
        return Problem(record.channel("response"), force, truth=_truth(system))


class Beam(_Cantilever):
    about = "A cantilever of 1 m is bent at its tip and let go. Evenly spaced sensors record it for 1 s."
    sensors = param.Integer(4, bounds=(2, 8), label="Sensors")

    def problem(self) -> Problem:
        return self._sensed_at(tuple(number / self.sensors for number in range(1, self.sensors + 1)))


class Field(_Cantilever):
    about = "A cantilever of 1 m is let go. The network sees sensors at 0.3, 0.5, 0.8 and 1 m, and never a fifth."
    withheld = Quantity(0.65, bounds=(0.1, 1), step=0.01, label="Withheld sensor", unit="m")

    def problem(self) -> Problem:
        whole = self._sensed_at((*SENSORS, self.withheld))
        seen, withheld = whole.record.channel(*range(len(SENSORS))), (self.withheld, whole.record.channel(-1))
        return replace(whole, record=seen, beam={**whole.beam, "positions": SENSORS}, withheld=withheld)


class Hybrid(_Oscillator):
    about = "A spring that stiffens as x + cubic·x³ is shaken for 2 s by a measured force. At 0 it is linear."
    advice = "raise the damping ratio, or lower the cubic stiffness"
    noise = _noise(0.01)
    cubic = Quantity(0.1, bounds=(0, 0.3), step=0.01, label="Cubic stiffness")

    def problem(self) -> Problem:
        system, cubic, seed = Oscillator(self.omega_n, self.zeta), self.cubic, self.seed
        record = simulate_forced(system, duration=2, force="multisine", cubic=cubic, noise=self.noise, rng=seed)
        truth = _truth(system) | {"cubic": cubic}
        return Problem(record.channel("response"), record.channel("force"), seed=seed, truth=truth)


class Flow(_Oscillator):
    about = "An oscillator is driven by a random force that nobody measures, as on Explore."
    advice = "raise the record length, or draw a new seed"
    noise = _noise(0.05)
    duration = Quantity(2.0, bounds=(0.5, 8), step=0.25, label="Record length", unit="s")

    def problem(self) -> Problem:
        system = Oscillator(self.omega_n, self.zeta)
        record = simulate(system, duration=self.duration, noise=self.noise, rng=self.seed)
        return Problem(record, seed=self.seed, truth=_truth(system) | {"noise": self.noise})


EXPERIMENTS = {"ode": Ode, "beam": Beam, "neural-field": Field, "hybrid": Hybrid, "flow": Flow}
