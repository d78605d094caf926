"""A file's bytes, unpacked, and its text."""

import codecs
import csv
import io
import math
import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from xopen import xopen

from oracles.errors import InputError
from oracles.protocol import as_id

HEAD_BYTES = 1 << 16
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


class Opened(NamedTuple):
    """An open file, with any compression undone."""

    stream: Any
    suffix: str
    """The lower-case extension of what is inside any compression."""
    encoding: str

    def text(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(self.stream, self.encoding)

    def head(self) -> str:
        """The first text, which `stream` still holds."""
        first = io.BytesIO(self.stream.peek(HEAD_BYTES))
        return io.TextIOWrapper(first, self.encoding, "replace").read()


@contextmanager
def opened(path: Path, encoding: str | None) -> Iterator[Opened]:
    """Open a file once, so that a pipe works too. Every failure inside comes out naming it."""
    try:
        codec = codecs.lookup(encoding or "utf-8").name
        " ".encode(codec)
    except LookupError:
        raise InputError(f"{encoding!r} is not a known `encoding`") from None
    try:
        with ExitStack() as stack:
            # Given no name, xopen goes by content: browsers unpack a .gz and keep its suffix.
            raw = stack.enter_context(open(os.open(path, os.O_RDONLY), "rb", HEAD_BYTES))
            if path.suffix.lower() in (".zip", "") and path.is_file() and zipfile.is_zipfile(path):
                stream = _only_member(zipfile.ZipFile(raw))
                name = stream.name
            else:
                stream = xopen(raw, "rb", threads=0)
                name = path.stem if path.suffix in (".gz", ".bz2", ".xz", ".zst") else path.name
            if stream is not raw:
                used = raw.tell if raw.seekable() else lambda: math.inf
                stream = io.BufferedReader(_Unpacker(stack.enter_context(stream), used), HEAD_BYTES)
            yield Opened(stream, PurePath(name).suffix.lower(), codec.replace("utf-8", "utf-8-sig"))
    except UnicodeError:
        raise InputError(
            f"{path}: not text in the expected encoding; save it as UTF-8, or name its encoding, "
            'as in `encoding="cp1252"` or `encoding="utf-16"`'
        ) from None
    except (OSError, zipfile.BadZipFile, NotImplementedError, InputError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def check_unpacking(unpacked: int, packed: float) -> None:
    """Real graphs pack 3 to 30 times, and a file made to exhaust memory about 1,000 times."""
    if unpacked > 10e6 + 100 * packed:
        raise InputError(
            "it unpacks to more than the limit of 10 MB plus 100 times its size; "
            "if it really is a graph, give it as uncompressed text"
        )


def sheet_as_csv(file: Opened, wanted: str | None, usual: tuple[str, ...]) -> Opened:
    """A workbook's sheet: the one `wanted`, the one with a `usual` name, or the only one filled."""
    import python_calamine

    data = io.BytesIO(file.stream.read())
    if zipfile.is_zipfile(data):
        size = sum(member.file_size for member in zipfile.ZipFile(data).infolist())
        check_unpacking(size, len(data.getbuffer()))
    data.seek(0)
    try:
        book = python_calamine.load_workbook(data)
        titles, asked = book.sheet_names, [wanted.lower()] if wanted else usual
        names = [name for name in titles if name.lower() in asked] or ([] if wanted else titles)
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        filled = [sheet for sheet in sheets if sheet.height]
    except python_calamine.CalamineError as error:
        raise InputError(f"cannot be read as a workbook: {error}") from error
    if len(filled) != 1:
        how = "name one with `table`" if "edges" in usual else f"call one {usual[0]!r}"
        raise InputError(f"cannot choose among the sheets {titles}; {how}")
    text = io.StringIO()
    # A spreadsheet keeps 15 digits of a number; a longer one is written as visibly rounded.
    csv.writer(text).writerows(
        [f"{cell:E}" if type(cell) is float and cell >= 1e15 else as_id(cell) for cell in row]
        for row in filled[0].to_python(skip_empty_area=False)
    )
    return Opened(io.BytesIO(text.getvalue().encode()), ".csv", "utf-8")


class _Unpacker(io.RawIOBase):
    """A decompressed stream that stops at the limit."""

    def __init__(self, stream: Any, packed: Callable[[], float]) -> None:
        self._stream, self._packed, self._unpacked = stream, packed, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            size: int = self._stream.readinto(buffer)
        except Exception as error:  # each decompressor has its own kinds
            raise InputError(f"the compressed file is damaged or cut off ({error})") from error
        self._unpacked += size
        check_unpacking(self._unpacked, self._packed())
        return size


def _only_member(archive: zipfile.ZipFile) -> Any:
    files = [name for name in archive.namelist() if not name.endswith("/")]
    files = [name for name in files if not PurePath(name).name.lower().startswith((".", "readme"))]
    if len(files) != 1:
        raise InputError(f"the archive holds {len(files)} files; unpack it and name one")
    try:
        return archive.open(files[0])
    except RuntimeError as error:
        raise InputError("the archive has a password or a rare compression; unpack it") from error
