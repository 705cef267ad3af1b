"""Turns damaged files, and files that only declare their arrays, into short errors."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile

import pyarrow as pa
from PIL.Image import DecompressionBombError

from vanta.errors import UserError

MAX_EXPANSION = 1000  # Real data compresses far less; a file beyond this only declares its arrays.
SMALL_FILE = 100_000
# The formats' libraries share no error type, and Minari checks a file's layout with `assert`.
DAMAGE = (
    *(OSError, EOFError, MemoryError, BadZipFile, zlib.error, pa.ArrowException, DecompressionBombError),
    *(LookupError, ValueError, TypeError, AttributeError, RuntimeError, AssertionError, ArithmeticError),
)


@contextmanager
def damage_named(where: object) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        cause = f"no {error}" if isinstance(error, KeyError) else str(error) or type(error).__name__
        raise UserError(
            f"{where} is truncated or damaged ({cause.splitlines()[0][:200]}).\nDownload or copy it again."
        ) from None


def refuse_oversized(declared_bytes: int, what: str, file: Path) -> None:
    if declared_bytes > MAX_EXPANSION * max(file.stat().st_size, SMALL_FILE):
        raise UserError(f"{file} declares {declared_bytes:,} bytes of {what}, which it does not hold.")
