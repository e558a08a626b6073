"""`identify`'s answer for the record on show. It takes many times a scene's time, so it follows on its own."""

from collections.abc import Awaitable, Callable

from sdofcore import Record, identify
from sdofdash.explore.wording import describe_system
from sdofdash.sources import Experiment
from sdofdash.worker import CancelledWorkError, Progress, Worker

MOST_LISTED = 3

Question = tuple[Experiment, Progress]


def second_opinion(experiment: Experiment, progress: Progress) -> str:
    record = Record(experiment.record.values, experiment.record.sample_rate, quantity=experiment.quantity)
    found = identify(record, progress=progress.report)
    parts = [describe_system(mode.omega_n, mode.zeta) for mode in found.modes] or ["no resonance stands out"]
    parts += [f"tone at {tone.frequency:.4g} Hz" for tone in found.tones]
    more = [f"{len(parts) - MOST_LISTED} more"] if len(parts) > MOST_LISTED else []
    return " · ".join(parts[:MOST_LISTED] + more)


class Opinion:
    """Create it on the event loop. `announce` is awaited whenever an answer arrives."""

    def __init__(self, announce: Callable[[], Awaitable[None]]) -> None:
        self._announce = announce
        self._question: Question | None = None
        self._answer: tuple[Experiment, str] | None = None
        self._worker = Worker(lambda question: second_opinion(*question), self._deliver)

    def ask(self, experiment: Experiment) -> None:
        if not self.answer(experiment) and not (self._question and self._question[0] is experiment):
            self.cancel()
            self._question = (experiment, Progress())
            self._worker.submit(self._question)

    def answer(self, experiment: Experiment) -> str:
        """Empty until this very record has been identified."""
        return self._answer[1] if self._answer and self._answer[0] is experiment else ""

    def cancel(self) -> None:
        question, self._question = self._question, None
        if question:
            question[1].cancel()

    def stop(self) -> None:
        self.cancel()
        self._worker.stop()

    async def _deliver(self, question: Question, outcome: str | Exception) -> None:
        if not isinstance(outcome, CancelledWorkError):
            self._answer = (question[0], outcome if isinstance(outcome, str) else f"no answer: {outcome}")
            await self._announce()
