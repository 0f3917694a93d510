"""Reading input within its limit, and writing output whole or not at all."""

from __future__ import annotations

import gzip
import os
import re
import secrets
import shutil
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from msbnlang import limits
from msbnlang.diagnostics import InputError, Source, Span, refuse
from msbnlang.limits import Limit

Content = str | bytes | Iterable[bytes]
"""Of a file to write. A stream is read once, during the write."""

STRAY_BYTE = re.compile("[\udc80-\udcff]")
"""What `surrogateescape` makes of a byte that is not UTF-8."""

_CHUNK_BYTES = 2**24
_GZIP_HEADER = 16 + zlib.MAX_WBITS


def extension(path: Path) -> str:
    """The format that a file's name gives: `bif` for `Alarm.BIF.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix.removeprefix(".")


Stamps = dict[Path, tuple[int, ...]]
_read: ContextVar[Stamps | None] = ContextVar("read", default=None)


def stamp(path: Path) -> tuple[int, ...]:
    """Changes whenever the file does. Empty if there is none."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return ()
    return status.st_mtime_ns, status.st_size, status.st_ino


@contextmanager
def recording_reads() -> Iterator[Stamps]:
    """Every file that the block reads, such as those that a model includes, as it then was."""
    read: Stamps = {}
    token = _read.set(read)
    try:
        yield read
    finally:
        _read.reset(token)


def read_chunks(path: Path, limit: Limit) -> Iterator[bytes]:
    """A file's content piece by piece, unpacked if its name ends in `.gz`."""
    size = 0
    if (read := _read.get()) is not None:
        read[path] = stamp(path)
    try:
        limit.enforce(path.stat().st_size, f"`{path.name}`")
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                size += len(chunk)
                limit.enforce(size, f"the start of `{path.name}`")
                yield chunk
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise refuse(f"cannot read `{path}`: {reason}") from None


def read_bytes(path: Path, limit: Limit) -> bytes:
    return b"".join(read_chunks(path, limit))


def decode(content: bytes, path: Path, first_line: int = 1, errors: str = "strict") -> str:
    try:
        return content.decode("utf-8-sig", errors)
    except UnicodeDecodeError as error:
        line = first_line + error.object.count(b"\n", 0, error.start)
        raise not_utf8(Span(Source(path), line)) from None


def not_utf8(at: Span) -> InputError:
    help = 'save it again as UTF-8 (in Excel, as "CSV UTF-8")'
    return refuse("this file is not UTF-8 text", help, at)


def read_source(path: Path, limit: Limit, errors: str = "strict") -> Source:
    """A text file, with its line ends as `\\n`."""
    text = decode(read_bytes(path, limit), path, errors=errors)
    return Source(path, text.replace("\r\n", "\n").replace("\r", "\n"))


def read_spec(path: Path) -> Source:
    """With its stray bytes, which the parser allows in comments."""
    return read_source(path, limits.SPEC_BYTES, "surrogateescape")


def write_atomically(files: Mapping[Path, Content]) -> None:
    """Write every file beside its place, and only then move them all in.

    A full disk or an interrupt therefore leaves the earlier versions whole.
    """
    drafts: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            if path.is_dir():
                raise refuse(f"cannot write `{path}`: it is a folder")
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts[path] = draft = path.with_name(f".msbnc-{secrets.token_hex(8)}.tmp")
            with draft.open("xb") as stream:
                stream.writelines(_packed(content, path))
                stream.flush()
                os.fsync(stream.fileno())
        for path in filter(Path.is_file, files):
            _require_replaceable(path)
            shutil.copymode(path, drafts[path])
        for path in files:
            drafts[path].replace(path)
            del drafts[path]
    except OSError as error:
        raise refuse(f"cannot write `{path}`: {error.strerror}") from None
    finally:
        for draft in filter(os.path.lexists, drafts.values()):
            draft.unlink()


def chunks_of(content: Content) -> Iterable[bytes]:
    if isinstance(content, str):
        return [content.encode()]
    return [content] if isinstance(content, bytes) else content


def _packed(content: Content, path: Path) -> Iterator[bytes]:
    if path.suffix.lower() != ".gz":
        yield from chunks_of(content)
        return
    packer = zlib.compressobj(9, wbits=_GZIP_HEADER)
    yield from map(packer.compress, chunks_of(content))
    yield packer.flush()


def _require_replaceable(path: Path) -> None:
    """Windows cannot move a file that a program holds open, even onto itself."""
    try:
        path.replace(path)
    except PermissionError:
        message = f"cannot write `{path}`: it is open in another program, or protected"
        raise refuse(message, "close it and run again; no file has been changed") from None
