"""The segments, for a spreadsheet."""

import csv
from pathlib import Path

from vanta.api import read_segments
from vanta.exports.run import FinishedRun
from vanta.spreadsheets import spreadsheet_text


def write(run: FinishedRun, path: Path) -> None:
    segments = read_segments(run.folder)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(segments.column_names)
        writer.writerows(map(spreadsheet_text, segment.values()) for segment in segments.to_pylist())
