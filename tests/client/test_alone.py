"""The client as coloseek-client installs it: with its declared dependencies only, and on any system."""

import subprocess
import sys
import tomllib
import uuid
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.imaging import formats
from tests.imaging.gallery import photo

ROOT = Path(__file__).parents[2]
FULL, CLIENT = (tomllib.loads((ROOT / it / "pyproject.toml").read_text())["project"] for it in (".", "shared"))
PROGRAM = """
import importlib, pkgutil, sys
address, collection, scan, *absent = sys.argv[1:]
sys.modules.update(dict.fromkeys(absent))
from PIL import Image, ImageFile, PngImagePlugin, TiffImagePlugin
def settings():
    modules = Image, ImageFile, PngImagePlugin, TiffImagePlugin
    return [(k, v) for it in modules for k, v in vars(it).items() if k.isupper() and isinstance(v, int)], {*Image.OPEN}
before = settings()

import coloseek
for module in pkgutil.walk_packages(coloseek.__path__, "coloseek."):
    importlib.import_module(module.name)
with coloseek.Client(address, collection) as client:
    print(*(item.id for item in client.add({"scan": scan}, wait=True).items))
    print(client.search(f'like(example("{scan}", page=2)) AND NOT mostly("#00ff00")').hits[0].image_id)
    print(client.explain(coloseek.has_color("teal"), scan).picture.shape, settings() == before)
try:
    coloseek.Client.local(scan + ".data")
except coloseek.ColoSeekError as error:
    print(error)
"""


def brought_by(requirements):
    wanted = [it for it in map(Requirement, requirements) if not it.marker or it.marker.evaluate({"extra": ""})]
    further = (brought_by(metadata.requires(it.name) or []) for it in wanted)
    return {canonicalize_name(it.name) for it in wanted}.union(*further)


def test_it_brings_few_packages_all_of_which_the_full_install_has():
    assert len(brought_by(CLIENT["dependencies"])) + 1 <= 12
    assert brought_by(CLIENT["dependencies"]) < brought_by(FULL["dependencies"])
    assert (CLIENT["version"], CLIENT["requires-python"]) == (FULL["version"], FULL["requires-python"])


def test_it_works_without_anything_else_and_leaves_pillow_alone(server, tmp_path):
    brought, scan = brought_by(CLIENT["dependencies"]) | {"coloseek"}, tmp_path / "scan.tif"
    owners = metadata.packages_distributions().items()
    absent = [module for module, names in owners if brought.isdisjoint(map(canonicalize_name, names))]
    absent += ["coloseek_engine", "coloseek_services", "fcntl", "pwd", "grp", "resource", "termios"]
    scan.write_bytes(formats.multi_page(photo(0), photo(1)))
    command = [sys.executable, "-c", PROGRAM, server, uuid.uuid4().hex, scan, *absent]
    *printed, refusal = subprocess.check_output(command, text=True).splitlines()
    assert printed == ["scan scan#2", "scan#2", "(200, 300, 3) True"]
    assert "call a server" in refusal.lower() and list(tmp_path.iterdir()) == [scan]
