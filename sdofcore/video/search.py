"""Following the likely things in a clip, and choosing the one that oscillates most clearly."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from sdofcore._numerics.arrays import Complexes, Floats
from sdofcore._numerics.progress import Progress
from sdofcore.video.scene import Scene, Seed
from sdofcore.video.swing import Swing, expected_places, judge

_EVIDENCE, _EVIDENCE_IF_TAPPED = 6.0, 4.0  # that a path needs to count as an oscillation
_SURE = 20.0
_MOST_THINGS = 6
_CLEAN = 0.04  # a misfit at which no better path is sought
_SAME_THING = 16  # reduced pixels


@dataclass(frozen=True, eq=False)
class Path:
    """`places` are in each frame, and `motion` is the same less any motion of the camera."""

    places: Complexes
    motion: Complexes
    swing: Swing
    is_whole: bool  # it is seldom lost or at the picture's edge

    @property
    def is_clean(self) -> bool:
        return self.is_whole and self.swing.evidence >= _EVIDENCE and self.swing.misfit < _CLEAN


class Search:
    """Keeps every run of places that was `followed`, and as `paths` those in which a cosine was found."""

    def __init__(self, scene: Scene, times: Floats, progress: Progress) -> None:
        self._scene, self._times, self._progress = scene, times, progress
        self.followed: list[Complexes] = []
        self.paths: list[Path] = []
        # A background that oscillates is an object that fills the picture.
        middle = complex(*scene.frames.shape[:0:-1]) / 2
        sway = scene.camera and judge(times, scene.camera[0] * middle + scene.camera[1])
        self._camera = None if sway and sway.evidence > 2 * _EVIDENCE else scene.camera

    def at(self, seed: Seed) -> Path | None:
        """The best path of the thing at a seed, if it oscillates."""
        for places in self._scene.ways_to_follow(seed):
            self._add(places)
        for half in (5, 18):
            self._add(self._scene.patch(seed, half))
        self._retrace(self._best(_EVIDENCE_IF_TAPPED))
        return self._best(_EVIDENCE_IF_TAPPED)

    def anywhere(self) -> Path | None:
        scene = self._scene
        for tried, seed in enumerate(islice(self._unvisited(scene.moving_things()), _MOST_THINGS), 1):
            for places in scene.ways_to_follow(seed):
                self._add(places)
            sure = [path for path in self.paths if path.swing.evidence > _SURE and path.swing.misfit < tried * _CLEAN]
            if any(path.is_whole for path in sure):  # the bar falls with each try
                break
        # An object that fills the picture is followed already, by the corners that were to give the camera's motion.
        best = self._best(_EVIDENCE)
        for places in scene.corners:
            if np.isfinite(places).any() and np.nanstd(places) > (0.25 * best.swing.amplitude if best else 0):
                self._add(places)
        if not self._best(_EVIDENCE):
            for seed in scene.trembling_things():
                self._add(scene.patch(seed, 5, far=4))
        self._retrace(self._best(_EVIDENCE))
        return self._best(_EVIDENCE)

    def _retrace(self, path: Path | None) -> None:
        """Follow a rough path's object again, seeking it in each frame where its oscillation says that it should be."""
        if not path or path.is_clean or path.swing.amplitude < _SAME_THING / 4:
            return
        expected = expected_places(self._times, path.motion, path.swing) + np.nan_to_num(path.places - path.motion)
        # At the end of a wide swing the object is sharp, and clear of where it rests.
        clarity = np.abs(expected - np.nanmean(expected)) - 8 * np.abs(path.places - expected)
        if np.isfinite(clarity).any():
            frame = int(np.nanargmax(clarity))
            for places in self._scene.ways_to_follow((frame, path.places[frame]), expected):
                self._add(places)

    def _add(self, places: Complexes) -> None:
        self.followed.append(places)
        at_edge = self._scene.at_edge(places).mean()
        # Steadying adds errors of its own, so both readings compete.
        for motion in (places, (places - self._camera[1]) / self._camera[0]) if self._camera else (places,):
            if swing := judge(self._times, motion):
                # What is partly out of the picture seems to move less than it does.
                swing = replace(swing, merit=swing.merit - min(15 * at_edge, 1))
                self.paths.append(Path(places, motion, swing, at_edge < 0.02 and np.isnan(places).mean() < 0.05))
        self._progress(1 - 0.93 ** len(self.followed))

    def _unvisited(self, seeds: Iterator[Seed]) -> Iterator[Seed]:
        """A thing gets a second try, from another frame, unless the first was clean."""
        for frame, place in seeds:
            near = [places for places in self.followed if abs(places[frame] - place) < _SAME_THING]
            if len(near) < 4 and not any(path.is_clean and path.places is each for path in self.paths for each in near):
                yield frame, place

    def _best(self, evidence: float) -> Path | None:
        """The cleanest path of the largest sure oscillation. The cleanest of all may be of a lesser one."""
        # A path that jumps from one thing to another can hold a cosine by chance, so a rough one needs more.
        paths = [path for path in self.paths if path.swing.evidence >= evidence * np.clip(4 * path.swing.misfit, 1, 2)]
        if not paths:
            return None
        best = max(paths, key=lambda path: path.swing.merit)
        larger = (path for path in self.others(best) if path.swing.amplitude > best.swing.amplitude)
        return next((path for path in larger if path.swing.evidence > best.swing.evidence / 3), best)

    def others(self, path: Path) -> Iterator[Path]:
        """Sure oscillations that are neither a path's own nor its harmonics, cleanest first."""
        for other in sorted(self.paths, key=lambda each: -each.swing.merit):
            low, high = sorted((path.swing.frequency, other.swing.frequency))
            if other.swing.evidence > _SURE and other.swing.misfit < 0.3 and abs(high / low - round(high / low)) > 0.1:
                yield other
