"""python -m benchmarks.features --help"""

from pathlib import Path

import cv2
import typer

from benchmarks.features import categories, robustness, speed

app = typer.Typer(add_completion=False)


@app.command("categories")
def measure_categories(wang: Path) -> None:
    """The precision of `similar` on the folder of Wang's photos."""
    categories.report(wang)


@app.command("robustness")
def measure_robustness(photos: Path, coil: Path, write: bool = False) -> None:
    """Every feature under every change, on a folder of 200 or more JPEGs and COIL-100. --write renews the advisor."""
    robustness.survey(photos, coil, write)


@app.command("check")
def check_advice(photos: Path, coil: Path) -> None:
    """The advisor's picks on other photos, and on other objects and views of COIL-100."""
    robustness.check(photos, coil)


@app.command("speed")
def measure_speed(photos: Path) -> None:
    """Scans and graphs in a full segment that is made from a folder of JPEGs."""
    speed.report(photos)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    app()
