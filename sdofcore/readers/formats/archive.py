"""Zip files: phone apps' exports and zipped records, and the xlsx and NPZ formats, which are zip files too."""

import io
import zipfile
from dataclasses import replace
from pathlib import PurePosixPath

from sdofcore._numerics.progress import stage
from sdofcore.readers.contents import Block, FileError, quoted
from sdofcore.readers.formats import FILE_SUFFIXES, Source, read_blocks
from sdofcore.readers.formats.foreign import refuse_foreign_zip
from sdofcore.readers.labels import is_channel_name
from sdofcore.readers.limits import LimitError, check_numbers
from sdofcore.readers.roles import Roles, assign_roles, on_same_clock, spare_notes

_MAX_MEMBERS = 100


def read(source: Source) -> list[Block]:
    with zipfile.ZipFile(source.file) as archive:
        # zipfile stops at a member's stated size, so that size can be trusted.
        source.allowance.spend(sum(member.file_size for member in archive.infolist()))
        names = archive.namelist()
        if "xl/workbook.xml" in names:
            from sdofcore.readers.formats import xlsx

            return xlsx.read(source)
        if names and all(name.endswith(".npy") for name in names):
            from sdofcore.readers.formats import npy

            return npy.read_archive(archive, source.spectra)
        if "data.xml" in names and b"<cassylab" in archive.open("data.xml").read(200):
            from sdofcore.readers.formats import cassy

            return cassy.read_xml(archive.open("data.xml"))
        refuse_foreign_zip(names)
        with source.allowance.nested():
            return _members(archive, source)


def _is_aside(member: zipfile.ZipInfo) -> bool:
    """phyphox describes the phone under meta/, and macOS adds hidden files."""
    parts = PurePosixPath(member.filename).parts
    return not member.file_size or any(part in ("meta", "__MACOSX") or part.startswith(".") for part in parts)


def _is_named_as_data(member: zipfile.ZipInfo) -> bool:
    return member.filename.lower().endswith(FILE_SUFFIXES)


def _members(archive: zipfile.ZipFile, source: Source) -> list[Block]:
    members = [member for member in archive.infolist() if not _is_aside(member)]
    # Each is judged by its bytes. The name only says which to try first, and whose faults to report.
    members.sort(key=_is_named_as_data, reverse=True)
    if not members or (len(members) > _MAX_MEMBERS and _is_named_as_data(members[_MAX_MEMBERS])):
        count = f"over {_MAX_MEMBERS}" if members else "no"
        raise FileError(f"the zip file holds {count} data files; give one record, or a zip of a few")
    members = members[:_MAX_MEMBERS]
    stems = [PurePosixPath(member.filename).stem for member in members]
    blocks: list[Block] = []
    faults: list[tuple[str, FileError]] = []
    for i, (member, stem) in enumerate(zip(members, stems, strict=True)):
        if member.flag_bits & 1:
            raise FileError("the zip file is locked with a password; unpack it first")
        try:
            data = io.BytesIO(archive.read(member))
        except NotImplementedError:
            raise FileError("the zip file is packed by a rare method, such as Deflate64; unpack it first") from None
        progress = stage(source.progress, i / len(members), (i + 1) / len(members))
        try:
            found = read_blocks(replace(source, file=data, name=member.filename, progress=progress))
        except LimitError:
            raise
        except FileError as error:
            if _is_named_as_data(member) or not (blocks or faults):
                faults.append((quoted(member.filename), error))
            continue
        title = stem if stems.count(stem) == 1 else member.filename
        blocks += [replace(block, title=f"{title}/{block.title}".rstrip("/")) for block in found]
        check_numbers(sum(len(column.values) for block in blocks for column in block.columns))
    if not blocks:
        raise FileError(f"{faults[0][0]} in the zip file: {faults[0][1]}")
    notes = [f"Left out {name} in the zip file: {str(error).partition(';')[0]}." for name, error in faults]
    return [replace(block, notes=block.notes + notes) for block in _with_channels_joined(blocks)]


def _with_channels_joined(blocks: list[Block]) -> list[Block]:
    """Members that are named as channels, hold one signal each and share a clock are one recording."""
    groups: list[list[Roles]] = []
    others = []
    for block in blocks:
        is_named = len(blocks) > 1 and is_channel_name(block.title.rpartition("/")[2])
        roles = assign_roles(block) if is_named and not any(column.categories for column in block.columns) else None
        if roles is None or len(roles.signals) != 1 or roles.spectrum:
            others.append(block)
        elif group := next((group for group in groups if _belongs(roles, group)), None):
            group.append(roles)
        else:
            groups.append([roles])
    alone = {group[0].block.title for group in groups if len(group) == 1}
    kept = [block for block in blocks if block in others or block.title in alone]
    return [_joined(group) for group in groups if len(group) > 1] + kept


def _belongs(roles: Roles, group: list[Roles]) -> bool:
    """A phone's different sensors are kept apart, but a force goes with its responses."""
    quantities = {member.signals[0].quantity for member in (roles, *group)}
    return len(quantities - {"force"}) < 2 and on_same_clock(group[0], roles)


def _joined(group: list[Roles]) -> Block:
    clock = group[0].time or group[0].counter
    signals = [replace(roles.signals[0], name=f"{roles.block.title}/{roles.signals[0].name}") for roles in group]
    notes = list(dict.fromkeys(note for roles in group for note in roles.block.notes + spare_notes(roles)))
    notes.append(f"Read {len(group)} files in the zip file as the channels of one recording.")
    return replace(group[0].block, columns=[clock, *signals] if clock else signals, title="", notes=notes)
