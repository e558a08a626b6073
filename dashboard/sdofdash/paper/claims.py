"""A claim of the paper's with a run's verdict on it, and the count of those verdicts."""

from collections.abc import Iterable
from dataclasses import dataclass

from sdofcore import PaperRun, Trials

HOLDS, ROUGHLY, UNSEEN = "Holds", "Holds roughly", "Not seen in this run"


@dataclass(frozen=True)
class Claim:
    paper: str
    verdict: str
    run: str

    def cells(self) -> dict[str, str]:
        """Each verdict has a cell of its own, which the style sheet colours."""
        verdicts = {"holds": HOLDS, "roughly": ROUGHLY, "unseen": UNSEEN}
        chips = {cell: verdict if verdict == self.verdict else "" for cell, verdict in verdicts.items()}
        return {"paper": self.paper, "run": self.run, **chips}


def judge(holds: bool, roughly: bool) -> str:
    return HOLDS if holds else ROUGHLY if roughly else UNSEEN


def summary(run: PaperRun, seed: int, claims: Iterable[Claim]) -> str:
    verdicts = [claim.verdict for claim in claims]
    studies: set[Trials] = {*run.by_duration.values(), *run.by_noise.values()}
    studies |= {*run.pooled_by_damping.values(), *run.pooled_by_noise.values()}
    return (
        f"Seed {seed}, {run.segments} segments. Claims that hold: {verdicts.count(HOLDS)}; roughly: "
        f"{verdicts.count(ROUGHLY)}; not seen: {verdicts.count(UNSEEN)}. Fits left out for failing or ending on a "
        f"boundary: {sum(s.zeta.failures for s in studies)} of {sum(s.zeta.values.size for s in studies)}."
    )
