"""The names of formats that cannot be read, and what to export in their place."""

import re

from sdofcore.readers.contents import FileError

_CSV = "export the samples as CSV"
_UNPACK = "unpack it, or pack it as zip"
_BY_SIGNATURE = [
    (rb"%PDF-", "a PDF document", _CSV),
    (rb"\x89PNG|\xff\xd8\xff|GIF8|II\*\0|MM\0\*|BM.{4}\0{4}|RIFF.{4}WEBP|.{4}ftyp", "an image", _CSV),
    (rb"RIFF.{4}AVI ", "an AVI video", "follow the motion in it with read_video, or save its sound as WAV"),
    (rb"#!AMR|\x30\x26\xb2\x75|\.snd\0", "sound in AMR, WMA or AU form", "save it as WAV"),
    (rb"version https://git-lfs", "a Git LFS pointer", "download the file that it points to"),
    (rb"\W*(?:<\?xml[^>]*>\s*)?<phyphox", "a phyphox experiment", "choose Export data in phyphox, and CSV"),
    (rb"\W*<\?xml.{0,200}opensourcephysics", "a Tracker project", "export its data table as CSV"),
    (rb"(?i)\W*<(?:!doctype|html)", "a web page", "download the data file itself"),
    (rb"\W*<(?:\?xml|Document>)", "an XML document", _CSV),
    (rb"\{\\rtf", "a rich-text document", "save it as plain text"),
    (rb"\x80[\x02-\x05]", "a Python pickle, which could run code", "save the samples as NPY or CSV"),
    (rb"7z\xbc\xaf", "a 7-Zip archive", _UNPACK),
    (rb"Rar!\x1a", "a RAR archive", _UNPACK),
    (rb"\xfd7zXZ", "an xz archive", _UNPACK),
    (rb"BZh\d1AY", "a bzip2 archive", _UNPACK),
    (rb"\x28\xb5\x2f\xfd", "a Zstandard archive", _UNPACK),
    (rb".{257}ustar", "a tar archive", _UNPACK),
    (rb"PAR1\x15", "a Parquet table", _CSV),
    (rb"ARROW1|FEA1", "an Arrow or Feather table", _CSV),
    (rb"SQLite format 3", "an SQLite database", _CSV),
    (rb"CDF[\1\2\5]", "a classic NetCDF file", "save it as NetCDF-4 or CSV"),
    (rb"RD[XA]\d\n|X\n\0\0\0", "an R data file", _CSV),
    (rb"# Created by Octave", "an Octave text workspace", "save it with the option -v7"),
    (rb"MDF {5}|UnFinMF", "an ASAM MDF measurement", "export it as MAT or CSV"),
    (rb"\|CF,\d", "an imc FAMOS file", "export it as MAT or CSV"),
    (rb"MULTI_STREAM_FILE", "a Dewesoft data file", "export it as MAT, UFF or CSV"),
    (rb"\x1a\x45\xdf\xa3.{0,60}mide", "an enDAQ recording", "export it as MAT or CSV"),
    (rb"TDSh", "the index of a TDMS file", "give the .tdms file beside it"),
    (rb"..:WFM#|:?WFMP|.{0,30}WAVEDESC", "an oscilloscope's own waveform file", "save the waveform as CSV"),
    (rb"\x55\x3a.\0|\x3a\x55\0", "a SEG-2 seismic record", "convert it to miniSEED or CSV"),
    (rb"\d{6}V 0", "a full SEED volume", "convert it to miniSEED"),
    (rb"ULog\x01", "a PX4 flight log", _CSV),
    (rb"#ROSBAG|\x89MCAP", "a ROS bag", _CSV),
]
# These have no signature to go by.
_BY_SUFFIX = {
    ".sac": ("a SAC seismogram", "convert it to miniSEED or CSV"),
    ".sgy .segy": ("a SEG-Y seismic record", "convert it to miniSEED or CSV"),
    ".gcf .evt": ("a seismic recorder's own file", "convert it to miniSEED or CSV"),
    ".wfm .isf .trc .psdata": ("an oscilloscope's own waveform file", "save the waveform as CSV"),
    ".dxd .dxz .d7d": ("a Dewesoft data file", "export it as MAT, UFF or CSV"),
    ".ldsf .lms": ("a Simcenter Testlab file", "export it as MAT or UFF"),
    ".cwa": ("an Axivity recording", _CSV),
    ".mtb": ("an Xsens recording", _CSV),
    ".opj .opju": ("an Origin project", _CSV),
    ".bin .raw .pcm": ("raw binary data, whose layout only its recorder knows", "export it as CSV, MAT or WAV"),
}
# Formats that are zip files, by a member that each has.
_BY_MEMBER = {
    "content.xml": ("an OpenDocument file", "save it as xlsx or CSV"),
    "xl/workbook.bin": ("a binary Excel workbook", "save it as xlsx or CSV"),
    "word/document.xml": ("a Word document", "save the table as CSV"),
    "ppt/presentation.xml": ("a PowerPoint presentation", _CSV),
    "Index/Document.iwa": ("an Apple Numbers or Pages document", "export it as xlsx or CSV"),
    "main.xml": ("a PASCO Capstone or SPARKvue experiment", "export its data as CSV"),
}


def refuse_foreign(head: bytes, suffix: str) -> None:
    for signature, kind, remedy in _BY_SIGNATURE:
        if re.match(signature, head, re.DOTALL):
            raise foreign_error(kind, remedy)
    for suffixes, (kind, remedy) in _BY_SUFFIX.items():
        if suffix in suffixes.split():
            raise foreign_error(kind, remedy)


def refuse_foreign_zip(members: list[str]) -> None:
    for member, (kind, remedy) in _BY_MEMBER.items():
        if member in members:
            raise foreign_error(kind, remedy)


def foreign_error(kind: str, remedy: str) -> FileError:
    return FileError(f"the file is {kind}, and cannot be read here; {remedy}")
