"""Copies of remote files on this machine, for readers that take only paths."""

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from pyarrow import fs

from vanta.errors import UserError
from vanta.home import vanta_home
from vanta.locations import Location, is_uri
from vanta.storage import Folder, digest

COPIES = "copies"
THREADS = 8


def local_copy(location: Location) -> Location:
    """A path as it is. For a URI, the path of a copy, which is made again when the original changes."""
    if not is_uri(location):
        return location
    remote = Folder.at(location)
    if not remote.scheme:
        return remote.path
    files = _files_at(remote)
    stamp = repr([str(remote), sorted((name, info.size, info.mtime_ns) for name, info in files.items())])
    copy = vanta_home() / COPIES / digest(stamp.encode())[:24]
    if not _is_whole(copy, files):
        _download(remote, files, copy)
    return copy / Path(remote.path).name


def _files_at(remote: Folder) -> dict[str, fs.FileInfo]:
    """By names that start with the file's or the folder's own."""
    own = Path(remote.path).name
    try:
        if remote.is_file():
            return {own: remote.filesystem.get_file_info(remote.path)}
        files = {f"{own}/{name}": info for name, info in remote.listing().items() if remote.encloses(name)}
    except OSError as error:
        raise UserError(f"Cannot read {remote}: {error}") from None
    if not files:
        raise UserError(f"There is nothing at {remote}.")
    return files


def _is_whole(copy: Path, files: dict[str, fs.FileInfo]) -> bool:
    with suppress(FileNotFoundError):
        return all((copy / name).stat().st_size == info.size for name, info in files.items())
    return False


def _download(remote: Folder, files: dict[str, fs.FileInfo], copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    size, free = sum(info.size for info in files.values()), shutil.disk_usage(copy.parent).free
    if size > free:
        raise UserError(
            f"{remote} holds {size / 1e9:,.1f} GB, and {copy.parent} has room for {free / 1e9:,.1f}.\n"
            "Free some space, or mount the storage and give its path."
        )
    print(f"Copying {remote} ({size / 1e6:,.1f} MB) to {copy}", file=sys.stderr)
    with TemporaryDirectory(dir=copy.parent) as scratch, ThreadPoolExecutor(THREADS) as threads:

        def fetch(number: int, name: str) -> None:
            partial, target = Path(scratch) / str(number), copy / name
            fs.copy_files(files[name].path, str(partial), source_filesystem=remote.filesystem)
            target.parent.mkdir(parents=True, exist_ok=True)
            partial.replace(target)

        missing = [name for name in files if not _is_whole(copy, {name: files[name]})]
        list(threads.map(fetch, range(len(missing)), missing))
