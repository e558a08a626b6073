"""Lessons with apparatus of their own. A lesson's file names its bench, and has the words for each of its parts."""

from sdofdash.pages.lessons.benches.bench import Bench
from sdofdash.pages.lessons.benches.kernels import KernelsBench
from sdofdash.pages.lessons.benches.likelihood import LikelihoodBench
from sdofdash.pages.lessons.benches.modes import ModesBench
from sdofdash.pages.lessons.benches.nyquist import NyquistBench
from sdofdash.pages.lessons.benches.spring import SpringBench

BENCHES: dict[str, type[Bench]] = {
    "spring": SpringBench,
    "likelihood": LikelihoodBench,
    "kernels": KernelsBench,
    "nyquist": NyquistBench,
    "modes": ModesBench,
}
