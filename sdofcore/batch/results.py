"""A batch's output, opened for another run: which rows stand, and which files are still to do."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from sdofcore.batch.dispatch import Input
from sdofcore.batch.inputs import LEDGER_SUFFIX, Tell, sort_key, stamp
from sdofcore.batch.ledger import FORMAT_VERSION, Ledger, open_ledger
from sdofcore.batch.settings import Settings
from sdofcore.batch.table import Table
from sdofcore.readers.contents import counted


class Results:
    """Of the `total` files, those `pending` lack some or all of their rows."""

    def __init__(self, out: Path, ledger: Ledger, settings: Settings, files: Sequence[Path], tell: Tell) -> None:
        out.open("ab").close()
        is_new = out.stat().st_size == 0
        if is_new:
            ledger.forget(ledger.entries())
        earlier = sorted(ledger.entries(), key=sort_key)
        if not earlier:
            # Relative, so that the output and the records may be moved together.
            ledger["home"] = _relative(Path.cwd(), out.parent)
            ledger["settings"] = str(settings)
        home = (out.parent / ledger["home"]).resolve()
        paths = _named(earlier, files, home)

        self._table = Table(out, ledger)
        is_whole = self._table.check(paths)
        if ledger["settings"] != str(settings):
            raise ValueError(
                f"{out.name!r} was made with {ledger['settings']}, and this run has {settings}; "
                "give the same options, choose another --out, or delete it to start afresh"
            )
        if not (is_whole or is_new):
            tell(f"{out.name!r} was cut short; its last rows are restored")
        given = set(map(os.path.realpath, files))
        unnamed = [name for name, path in paths.items() if os.path.realpath(path) not in given]
        _mention(unnamed, "from an earlier run will stay in the table", tell)
        self.total = len(paths)
        self.pending = _pending(ledger, paths, home, tell)
        self._table.rewrite()
        self.add, self.rows = self._table.append, ledger.rows

    def put_in_order(self) -> None:
        self._table.check()
        self._table.rewrite()


@contextmanager
def open_results(out: Path, settings: Settings, files: Sequence[Path], tell: Tell) -> Iterator[Results]:
    real = Path(os.path.realpath(out))
    ledger_path = real.with_name(real.name + LEDGER_SUFFIX)
    if not real.parent.is_dir():
        raise ValueError(f"there is no folder {str(out.parent)!r} for the output; create it first")
    if out.exists() and not (out.is_file() and (out.stat().st_size == 0 or ledger_path.exists())):
        raise ValueError(
            f"{str(out)!r} exists, and there is no {ledger_path.name!r} beside it to show that sdof batch wrote it; "
            "move it, or choose another --out"
        )
    with open_ledger(ledger_path) as ledger:
        yield Results(real, ledger, settings, files, tell)


def _named(earlier: Sequence[str], files: Sequence[Path], home: Path) -> dict[str, Path]:
    """Each file once, under the name that it has in the table. Names lead from the first run's folder, `home`."""
    names: dict[str, str] = {}
    for name in earlier:
        if os.path.lexists(home / name) and not os.path.isdir(home / name):  # noqa: PTH112
            names.setdefault(os.path.realpath(home / name), name)
    is_home = Path.cwd() == home
    for file in files:
        name = str(file) if is_home or file.is_absolute() else _relative(file.parent.resolve() / file.name, home)
        names.setdefault(os.path.realpath(file), name)
    return {name: home / name for name in sorted(names.values(), key=sort_key)}


def _pending(ledger: Ledger, paths: dict[str, Path], home: Path, tell: Tell) -> list[Input]:
    """Forget the rows that no longer stand, and list the files that then lack some."""
    ledger.forget_passing_errors()
    release = version("sdofcore")
    stamps = {name: f"{release} {FORMAT_VERSION} {stamp(path)}" for name, path in paths.items()}
    entries = ledger.entries()
    changed = [name for name, entry in entries.items() if stamps.get(name, entry.stamp) != entry.stamp]
    absent = [name for name in entries if name not in paths]
    # Results outlive their record, which may have been archived. Its failure to be read does not, nor a second name.
    dropped = {name for name in absent if entries[name].unread or os.path.lexists(home / name)}
    _mention(changed, "changed since the last run, and will be fitted again", tell)
    _mention(sorted(dropped), "left the table, being gone or reached twice", tell)
    _mention([name for name in absent if name not in dropped], "can no longer be found; the rows are kept", tell)
    ledger.forget([*changed, *dropped])
    finished = {name for name, entry in ledger.entries().items() if entry.finished}
    return [Input(name, paths[name], stamps[name], ledger.windows(name)) for name in paths if name not in finished]


def _mention(names: Sequence[str], news: str, tell: Tell) -> None:
    if names:
        tell(f"{counted(len(names), 'file')} ({names[0]!r}{', ...' * (len(names) > 1)}) {news}")


def _relative(path: Path, start: Path) -> str:
    # No relative path leads to another drive.
    return os.path.relpath(path, start) if path.drive == start.drive else str(path)
