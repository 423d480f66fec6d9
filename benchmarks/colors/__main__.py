"""python -m benchmarks.colors SUITE prints how well and how fast sketches and color shares are found."""

import argparse
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from benchmarks.colors import quality, speed
from benchmarks.in_process import index_suite
from benchmarks.suite import read_suite
from benchmarks.tables import show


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
    show("Sketches, %", quality.sketches(snapshot, paths))
    show("Error of a share, % of the image", quality.shares(snapshot, paths))
    show("Survey names, %", quality.names())
    if not arguments.skip_speed:
        show("CPU ms, top 20", speed.measure(index_suite(suite), suite))


if __name__ == "__main__":
    main()
