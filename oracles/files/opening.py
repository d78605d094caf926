"""A file's bytes, unpacked, and its text."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from oracles.errors import InputError


class Opened(NamedTuple):
    stream: io.BufferedReader
    suffix: str
    """The lower-case extension of what is inside any compression."""
    head: bytes
    """The first bytes, which `stream` still holds."""

    def text(self, encoding: str | None) -> io.TextIOWrapper:
        try:
            return io.TextIOWrapper(self.stream, encoding or "utf-8-sig")
        except LookupError:
            raise InputError(f"--encoding {encoding} is not a known encoding") from None


@contextmanager
def opened(path: Path) -> Iterator[Opened]:
    """Open a file once, so that a pipe works too. Every failure inside comes out naming it."""
    try:
        with ExitStack() as stack:
            stream = stack.enter_context(path.open("rb"))
            inner, name = _unpacked(stream, path.name)
            if inner is not stream:
                stream = stack.enter_context(io.BufferedReader(inner))
            yield Opened(stream, PurePath(name).suffix.lower(), stream.peek(1024)[:1024])
    except UnicodeError:
        raise InputError(
            f"{path}: not text in the expected encoding; save it as UTF-8, or name its encoding, "
            "as in --encoding cp1252 or --encoding utf-16"
        ) from None
    except (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile) as error:
        raise InputError(f"{path}: the compressed file is damaged or cut off ({error})") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error.__cause__


def _unpacked(stream: io.BufferedReader, name: str) -> tuple[Any, str]:
    magic, stem = stream.peek(10), PurePath(name).stem
    if magic.startswith(b"\x1f\x8b"):
        return gzip.open(stream), stem
    if magic.startswith(b"BZh") and magic[4:10] == b"1AY&SY":
        return bz2.open(stream), stem
    if magic.startswith(b"\xfd7zXZ"):
        return lzma.open(stream), stem
    if magic.startswith(b"\x28\xb5\x2f\xfd"):
        import pyarrow as pa

        return pa.CompressedInputStream(stream, "zstd"), stem
    if magic.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(stream)
        if "[Content_Types].xml" in archive.namelist() or "mimetype" in archive.namelist():
            raise InputError("a spreadsheet or document is not read; save the sheet as CSV")
        members = [member for member in archive.namelist() if not _is_packaging(member)]
        if len(members) != 1:
            raise InputError(f"the archive holds {len(members)} files; unpack it and name one")
        return archive.open(members[0]), members[0]
    return stream, name


def _is_packaging(member: str) -> bool:
    return member.endswith("/") or PurePath(member).name.lower().startswith((".", "readme"))
