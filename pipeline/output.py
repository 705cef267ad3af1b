"""The folder given as `--out`. Nothing in it is replaced unasked, but for the same command's own files."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from vanta.errors import UserError
from vanta.formats import dump_versioned
from vanta.locations import Location
from vanta.storage import Folder, digest

MANIFEST = ".vanta.json"
FORMAT_VERSION = 1
CLUTTER = (".DS_Store", "Thumbs.db", ".gitkeep")
BATCH_BYTES = 64 * 2**20


class Output:
    def __init__(self, location: Location, runs: Sequence[str], overwrite: bool) -> None:
        """`runs` identifies what will be written. Fail at once if the folder may not, or cannot, take it."""
        self.folder, self._runs, self._overwrite = Folder.at(location), sorted(runs), overwrite
        try:
            self._check()
            self.folder.write(probe := f"{MANIFEST}.probe", b"")
            self.folder.delete(probe)
        except OSError as error:
            raise UserError(f"Cannot write to --out {self.folder}: {error}") from None

    def claim(self) -> None:
        """Mark the folder as ours, before logs are written into it."""
        self._write_manifest(self._untouched())

    def publish(self, files: Mapping[str, bytes | str] | Iterable[tuple[str, bytes | str]]) -> None:
        """Pairs of a name and its content are taken lazily, and written as they come."""
        batches = _batches(files.items(), float("inf")) if isinstance(files, Mapping) else _batches(files, BATCH_BYTES)
        contents = next(batches)
        self._check()
        ours = self._untouched()
        # Unasked, nothing is dropped: an interrupted sweep may have fewer finished trials than its last call had.
        for name in ours.keys() - contents.keys() if self._overwrite else ():
            self.folder.delete(name)
            del ours[name]
        while contents:
            ours |= self._write(contents, ours)
            contents = next(batches, {})
        self._write_manifest(ours)

    def _write(self, contents: dict[str, bytes], ours: dict[str, list[str]]) -> dict[str, list[str]]:
        for name in contents:
            if name not in ours and self.folder.has(name) and not self._overwrite:
                raise self._refusal(f"your own {name}")
        digests = {name: [digest(content)] for name, content in contents.items()}
        # Old and new contents both count as ours until the last file is in place, so an interruption resumes.
        self._write_manifest({name: ours.get(name, []) + digests.get(name, []) for name in ours | digests})
        for name, content in contents.items():
            self.folder.write(name, content)
        return digests

    def _check(self) -> None:
        if self.folder.is_file():
            raise UserError(f"--out {self.folder} is a file. Give a folder.")
        if self._overwrite:
            return
        runs, recorded = self._manifest()
        if runs is None:
            if any(name not in CLUTTER and not name.startswith(MANIFEST) for name in self.folder.entries()):
                raise self._refusal("files that vanta did not write")
        elif not set(runs) <= set(self._runs):
            raise self._refusal("the results of another run")
        elif edited := sorted(set(filter(self.folder.has, recorded)) - self._untouched().keys()):
            raise self._refusal(f"your changes to {edited[0]}")

    def _refusal(self, what: str) -> UserError:
        return UserError(f"--out {self.folder} holds {what}.\nChoose another folder, or pass --overwrite.")

    def _manifest(self) -> tuple[list[str] | None, dict[str, list[str]]]:
        with suppress(OSError, ValueError, KeyError, TypeError):
            manifest = json.loads(self.folder.read(MANIFEST))
            inside = {name: digests for name, digests in manifest["files"].items() if self.folder.encloses(name)}
            return manifest["runs"], inside
        return None, {}

    def _untouched(self) -> dict[str, list[str]]:
        """The files that are still as vanta wrote them."""
        recorded = self._manifest()[1]
        return {
            name: digests
            for name, digests in recorded.items()
            if self.folder.has(name) and digest(self.folder.read(name)) in digests
        }

    def _write_manifest(self, files: dict[str, list[str]]) -> None:
        self.folder.write(MANIFEST, dump_versioned(FORMAT_VERSION, {"runs": self._runs, "files": files}))


def _batches(files: Iterable[tuple[str, bytes | str]], most_bytes: float) -> Iterator[dict[str, bytes]]:
    """The manifest is written once a batch, since it grows with the number of files."""
    batch, held = {}, 0
    for name, content in files:
        batch[name] = content.encode() if isinstance(content, str) else content
        held += len(content)
        if held >= most_bytes:
            yield batch
            batch, held = {}, 0
    yield batch
