"""`identify`'s answer for the record on show. It takes many times a scene's time, so it follows on its own."""

from collections.abc import Awaitable, Callable
from functools import partial

from sdofcore import Record, identify
from sdofdash.explore.wording import describe_system
from sdofdash.sources import Experiment
from sdofdash.work.errors import explain
from sdofdash.work.jobs import Runner
from sdofdash.work.progress import Progress

MOST_LISTED = 3


def second_opinion(experiment: Experiment, progress: Progress) -> str:
    record = Record(experiment.record.values, experiment.record.sample_rate, quantity=experiment.quantity)
    found = identify(record, progress=progress.report)
    parts = [describe_system(mode.omega_n, mode.zeta) for mode in found.modes] or ["no resonance stands out"]
    parts += [f"tone at {tone.frequency:.4g} Hz" for tone in found.tones]
    more = [f"{len(parts) - MOST_LISTED} more"] if len(parts) > MOST_LISTED else []
    return " · ".join(parts[:MOST_LISTED] + more)


class Opinion:
    """Create it on the event loop. `announce` is awaited whenever `answer` has changed."""

    def __init__(self, announce: Callable[[], Awaitable[None]]) -> None:
        self._announce = announce
        self._question: partial[str] | None = None
        self._answer = self._place = ""
        self._runner = Runner(self._deliver, self._tick)

    def ask(self, experiment: Experiment) -> None:
        if not self._is_about(experiment):
            self._question, self._answer = partial(second_opinion, experiment), ""
            self._runner.start(self._question)

    def answer(self, experiment: Experiment) -> str:
        """Empty while this very record is being identified, and the place in line before that."""
        return (self._answer or self._runner.place) if self._is_about(experiment) else ""

    def cancel(self) -> None:
        """An answer that has come is kept, since the record may stay as it is."""
        if self._question and not self._answer:
            self._question = None
            self._runner.cancel()

    def _is_about(self, experiment: Experiment) -> bool:
        return self._question is not None and self._question.args[0] is experiment

    async def _tick(self) -> None:
        if self._place != self._runner.place:
            self._place = self._runner.place
            await self._announce()

    async def _deliver(self, question: partial[str], outcome: str | Exception) -> None:
        if question is self._question:
            self._answer = outcome if isinstance(outcome, str) else f"no answer: {explain(outcome)}"
            await self._announce()
