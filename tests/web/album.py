"""A small collection: four overlapping cuts of each of four photos, and two flags."""

from datetime import datetime

import numpy as np

from coloseek import NewImage
from tests.imaging.formats import save
from tests.imaging.gallery import photo

SUBJECTS = {"cup": 0, "astronaut": 1, "cat": 2, "cells": 3}
FOLDERS = {"cup": "home", "cat": "home/pets", "astronaut": "homework", "cells": "lab/2020/May"}
CUTS = 4
SIZE = len(SUBJECTS) * CUTS + 2
BLUE, GREEN = (30, 80, 220), (40, 170, 60)


def cut(subject, number):
    """240 x 160 pixels, each cut 12 further right and down than the one before."""
    step = 12 * number
    return save(
        np.ascontiguousarray(photo(SUBJECTS[subject])[step : step + 160, step : step + 240]), "JPEG", quality=92
    )


def ids(subject):
    return {f"{subject}-{number}.jpg" for number in range(CUTS)}


def flag(top, bottom):
    return save(np.array([top, bottom], np.uint8).repeat(80, 0)[:, None].repeat(240, 1), "PNG")


def album():
    labelled = {"cat": "animal/cat", "cup": "drink"}
    for subject in SUBJECTS:
        for number in range(CUTS):
            labels = [labelled[subject]] if subject in labelled and number < 2 else []
            taken = datetime(2020 + number, 5, 1, 12)
            metadata = {"subject": subject, "year": taken.year, "taken": taken, "folder": FOLDERS[subject]}
            yield NewImage(f"{subject}-{number}.jpg", cut(subject, number), metadata, labels=labels)
    yield NewImage("meadow.png", flag(BLUE, GREEN))
    yield NewImage("upside-down.png", flag(GREEN, BLUE))
