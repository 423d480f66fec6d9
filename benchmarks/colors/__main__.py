"""python -m benchmarks.colors SUITE prints the tables of docs/colors.md."""

import argparse
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from benchmarks.colors import quality, speed
from benchmarks.colors.quality import Table
from benchmarks.in_process import index_suite
from benchmarks.suite import read_suite


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--photos", default="wang/", help="how the ids of the photos for sketches and shares begin")
    parser.add_argument("--skip-speed", action="store_true", help="it indexes the whole suite, for `like`")
    arguments = parser.parse_args()
    threadpool_limits(1)
    cv2.setNumThreads(1)
    suite = read_suite(arguments.suite)
    paths = [path for image_id, path in suite.images.items() if image_id.startswith(arguments.photos)]
    if not paths:
        parser.error(f"no id in the suite begins with {arguments.photos}")
    snapshot, milliseconds = quality.map_photos(paths)
    print(f"{len(paths):,} photos; a color map takes {milliseconds:.2f} ms")
    _show("Sketches, %", quality.sketches(snapshot, paths))
    _show("Error of a share, % of the image", quality.shares(snapshot, paths))
    _show("Survey names, %", quality.names())
    if not arguments.skip_speed:
        _show("CPU ms, top 20", speed.measure(index_suite(suite), suite))


def _show(title: str, table: Table) -> None:
    columns = list({column: None for row in table.values() for column in row})
    print(f"\n| {title} | {' | '.join(columns)} |\n|{'---|' * (1 + len(columns))}")
    for name, row in table.items():
        print(f"| {name} | {' | '.join(f'{row[it]:.3g}' if it in row else '' for it in columns)} |", flush=True)


if __name__ == "__main__":
    main()
