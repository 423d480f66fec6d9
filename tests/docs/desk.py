"""What the manual takes its reader to have: pictures under the names that it uses, and sometimes a collection."""

import numpy as np

from tests.docs.pages import ROOT
from tests.imaging.formats import save
from tests.imaging.gallery import jpeg, photo

# Each with the number of a gallery photo.
FILES = {
    **dict.fromkeys(["cup.jpg", "mug.jpg", "photo.jpg", "photos/cup.jpg", "Pictures/kitchen/3.jpg", "scans/1.jpg"], 0),
    **dict.fromkeys(["plate.jpg", "photos/plate.jpg", "Pictures/2019/IMG_0411.jpg", "b.jpg"], 1),
    **dict.fromkeys(["beach.jpg", "front.jpg", "room.jpg", "a.jpg"], 2),
}
STORED = {
    **dict.fromkeys(["sku-17", "12.jpg"], 0),
    **dict.fromkeys(["sku-18", "15.jpg", "540.jpg"], 1),
    **dict.fromkeys(["700.jpg", "712.jpg", "dunes.jpg"], 2),
    **dict.fromkeys(["735.jpg", "40.jpg"], 3),
    **{f"other-{number}.jpg": 4 + number % 2 for number in range(20)},  # enough for three screens of nine
}
# These pages speak of a collection that exists, and of a `client` for it. The others start from nothing.
ASSUME_A_COLLECTION = {
    f"docs/{name}.md" for name in ("colors", "features", "feedback", "operations", "papers", "queries")
}


def furnish(folder):
    drawing = np.full((60, 90, 3), (40, 150, 60), np.uint8)
    drawing[:30] = 60, 120, 230
    files = {name: jpeg(number) for name, number in FILES.items()} | {
        "logo.png": save(photo(1)[20:140, 60:200], "PNG"),
        "drawing.png": save(drawing, "PNG"),
        "scan.tif": save(photo(3), "TIFF"),
        "Pictures/2019/IMG_0412.jpg": b"",
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    (folder / "examples").symlink_to(ROOT / "examples")
