"""`vanta`, killed inside a stage once it has finished a number of others: python -m tests.driver NUMBER ARGUMENTS."""

import os
import signal
import sys
from itertools import count
from pathlib import Path
from threading import Timer

from pipeline import cli, store

begun, build = count(), store._build


def doomed_build(place, work):
    def die():
        print(Path(place.path).parent.name, flush=True)
        os.kill(os.getpid(), signal.SIGKILL)

    def work_and_die(folder):
        Timer(2, die).start()  # A short stage dies with its files written, and no marker.
        work(folder)
        die()

    return build(place, work_and_die if next(begun) == int(sys.argv[1]) else work)


if __name__ == "__main__":
    store._build = doomed_build
    cli.main(sys.argv[2:])
