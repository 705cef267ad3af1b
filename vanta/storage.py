"""Files on any `pyarrow.fs` location."""

import hashlib
import json
import os
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import safetensors.numpy
from pyarrow import fs

from vanta.arrays import Array
from vanta.errors import UserError
from vanta.locations import Location, is_uri, without_secrets

PARTIAL = ".partial"
OBJECT_STORES = ("s3", "gcs", "abfs")  # They have no rename, and show an object only once it is whole.


@dataclass(frozen=True)
class Folder:
    filesystem: fs.FileSystem
    path: str
    scheme: str = ""  # Such as `s3://`. Empty for a path on this machine.

    @classmethod
    def at(cls, location: Location) -> "Folder":
        if not is_uri(location):
            return cls(fs.LocalFileSystem(), Path(location).expanduser().resolve().as_posix())
        try:
            filesystem, path = fs.FileSystem.from_uri(location)
        except (OSError, ValueError, ImportError, NotImplementedError) as error:
            raise UserError(without_secrets(f"Cannot open {location}: {error}")) from None
        if filesystem.type_name == "local":
            return cls.at(path)
        return cls(filesystem, path.rstrip("/"), f"{str(location).partition(':')[0]}://")

    def __truediv__(self, name: str) -> "Folder":
        return Folder(self.filesystem, f"{self.path}/{name}", self.scheme)

    def __str__(self) -> str:
        return self.scheme + self.path

    def exists(self) -> bool:
        return bool(self.filesystem.get_file_info(self.path).type != fs.FileType.NotFound)

    def is_file(self) -> bool:
        return bool(self.filesystem.get_file_info(self.path).is_file)

    def encloses(self, name: str) -> bool:
        """Whether the name stays below this folder, links followed."""
        if self.scheme:
            return not {"", ".."} & set(name.split("/"))
        return Path(self.path, name).resolve().is_relative_to(self.path)

    def has(self, name: str) -> bool:
        return bool(self.filesystem.get_file_info(f"{self.path}/{name}").is_file)

    def entries(self) -> list[str]:
        """The files and folders directly in this folder."""
        found = self.filesystem.get_file_info(fs.FileSelector(self.path, allow_not_found=True))
        return sorted(info.base_name for info in found)

    def listing(self) -> dict[str, fs.FileInfo]:
        """Every file below this folder, by its name relative to it."""
        self._look_anew("")
        found = self.filesystem.get_file_info(fs.FileSelector(self.path, allow_not_found=True, recursive=True))
        return {info.path[len(self.path) + 1 :]: info for info in found if info.is_file}

    def names(self) -> list[str]:
        """Every whole file below this folder, relative to it."""
        return sorted(name for name in self.listing() if not name.endswith(PARTIAL))

    def delete(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self.filesystem.delete_file(f"{self.path}/{name}")

    def remove(self) -> None:
        with suppress(OSError):
            self.filesystem.delete_dir(self.path)

    def read(self, name: str) -> bytes:
        self._look_anew(name)
        with self.filesystem.open_input_stream(f"{self.path}/{name}", compression=None) as file:
            return bytes(file.read())

    def read_json(self, name: str) -> Any:
        return json.loads(self.read(name))

    def write_json(self, name: str, value: object) -> None:
        self.write(name, json.dumps(value))

    def read_array(self, name: str) -> Array:
        return safetensors.numpy.load(self.read(name))["array"]

    def write_array(self, name: str, array: Array) -> None:
        self.write(name, safetensors.numpy.save({"array": np.ascontiguousarray(array)}))

    def write(self, name: str, content: bytes | str) -> None:
        """Readers see the old file or the new one, never a part, whoever else is writing it."""
        target = f"{self.path}/{name}"
        if self.filesystem.type_name in OBJECT_STORES:
            self._put(target, content)
            return
        self.filesystem.create_dir(target.rpartition("/")[0])
        partial = f"{target}.{uuid.uuid4().hex}{PARTIAL}"
        try:
            self._put(partial, content)
            self.filesystem.move(partial, target)
        except OSError as error:
            with suppress(OSError):
                self.filesystem.delete_file(partial)
            if error.errno:
                error.filename = str(self / name)  # A full disk's error names no file.
            raise

    def _look_anew(self, name: str) -> None:
        """NFS remembers that a name was missing, though another node has written it, until its folder is opened."""
        path = Path(self.path, name)
        with suppress(OSError):
            for folder in () if self.scheme or path.exists() else reversed(path.parents):
                if os.access(folder, os.R_OK):
                    os.scandir(folder).close()

    def _put(self, path: str, content: bytes | str) -> None:
        with self.filesystem.open_output_stream(path, compression=None) as file:
            file.write(content.encode() if isinstance(content, str) else content)


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def parquet_bytes(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd", write_page_checksum=True)
    return bytes(sink.getvalue())


def parquet_table(content: bytes) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True).read()
