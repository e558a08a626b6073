"""Following the likely things in a clip, and choosing the one that oscillates most clearly."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from sdofcore._numerics.arrays import Complexes, Floats
from sdofcore._numerics.progress import Progress
from sdofcore.video.scene import Scene, Seed
from sdofcore.video.swing import Swing, judge

_EVIDENCE = 6.0  # that a path needs to count as an oscillation
_MOST_THINGS = 6
_CLEAN = 0.04  # a misfit at which no better path is sought


@dataclass(frozen=True, eq=False)
class Path:
    """`places` are in each frame, and `motion` is the same less any motion of the camera."""

    places: Complexes
    motion: Complexes
    swing: Swing | None

    @property
    def oscillates(self) -> bool:
        return self.swing is not None and self.swing.evidence >= _EVIDENCE

    @property
    def rank(self) -> tuple[bool, float]:
        return self.oscillates, self.swing.merit if self.swing else -np.inf


def search(scene: Scene, times: Floats, tapped: Seed | None, progress: Progress) -> list[Path]:
    """Every path that was followed, best first."""
    paths: list[Path] = []

    def add(places: Complexes) -> None:
        # What seems the camera's motion may be that of an object that fills the picture, so both readings compete.
        for motion in (places,) if scene.is_steady else (places, scene.steadied(places)):
            paths.append(Path(places, motion, judge(times, motion)))
        progress(1 - 0.95 ** len(paths))

    def follow(seed: Seed) -> None:
        for places in scene.outline(seed):
            add(places)
        add(scene.patch(seed, 10))

    def unvisited(seeds: Iterator[Seed]) -> Iterator[Seed]:
        tried: list[Seed] = []
        for frame, place in seeds:
            near = [path for path in paths if abs(path.places[frame] - place) < 16]
            if len({id(path.places) for path in near}) < 5 and not any(map(_is_clean, near)):
                tried.append((frame, place))
                yield frame, place

    if tapped:
        follow(tapped)
        add(scene.patch(tapped, 5))
        add(scene.patch(tapped, 18))
    else:
        for seed in islice(unvisited(scene.moving_things()), _MOST_THINGS):
            follow(seed)
        if not any(map(_is_clean, paths)):
            for places in scene.corners:
                add(places)
        if not any(path.oscillates for path in paths):
            for seed in scene.trembling_things():
                add(scene.patch(seed, 5, far=4))
    return sorted(paths, key=lambda path: path.rank, reverse=True)


def _is_clean(path: Path) -> bool:
    return (
        path.swing is not None
        and path.oscillates
        and path.swing.misfit < _CLEAN
        and np.isfinite(path.places).mean() > 0.95
    )
