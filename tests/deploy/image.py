"""Searches with a built image, as its own user and with a read-only root: `python -m tests.deploy.image IMAGE`.

Needs buildah and root. It runs once for each class of processor that this one belongs to, by hiding flags in
/proc/cpuinfo. The image must hold every kernel for the first two; in the last it must compile them.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.deploy.manifests import output
from tests.queries.scenes import file, scene

HIDDEN_FLAGS = {"avx512": "(?!)", "avx2": r"avx512\w*", "native": r"avx\w*"}
_CONFINE = """
root=$1 scratch=$2 user=$3; shift 3
mount --bind "$root" "$root"
mount -o remount,bind,ro "$root"
mount --bind "$scratch/tmp" "$root/tmp"
mount --bind "$scratch/data" "$root/data"
mount --rbind /dev "$root/dev"
mount -t proc proc "$root/proc"
mount --bind "$scratch/cpuinfo" "$root/proc/cpuinfo"
exec chroot --userspec="$user" "$root" /usr/bin/env -i "$@"
"""


def check(root, config, kind, scratch):
    def inside(*command):
        confine = ["unshare", "--mount", "sh", "-ec", _CONFINE, "sh", root, scratch, config["User"]]
        return [*confine, *config["Env"], *command]

    def kernels(folder):
        return {path.relative_to(folder) for path in folder.rglob("*.nbc")}

    for name in ("tmp", "data", "tmp/photos"):
        (scratch / name).mkdir()
        (scratch / name).chmod(0o1777)
    (scratch / "cpuinfo").write_text(re.sub(HIDDEN_FLAGS[kind], "", Path("/proc/cpuinfo").read_text()))
    (scratch / "tmp/example.png").write_bytes(file("b"))
    for name in ("a", "b", "c", "ab", "ac", "-"):
        (scratch / f"tmp/photos/{name}.jpg").write_bytes(scene(name))

    assert output(*inside("id", "-u")).strip() != "0"
    assert (
        "Read-only file system" in subprocess.run(inside("touch", "/var/tmp/x"), capture_output=True, text=True).stderr
    )
    started, coloseek = time.monotonic(), inside(*config["Entrypoint"])
    output(*coloseek, "index", "/tmp/photos")
    hits = json.loads(output(*coloseek, "search", "/tmp/example.png", "--top", "2", "--json"))["hits"]
    assert {hit["image_id"] for hit in hits} == {"b.jpg", "ab.jpg"}, hits
    compiled = kernels(scratch / "tmp/kernels") - kernels(root / "opt/coloseek/kernels" / kind)
    assert bool(compiled) == (kind == "native"), compiled
    scores = ", ".join(f"{hit['score']:.3f}" for hit in hits)
    print(f"{kind}: found both ({scores}) in {time.monotonic() - started:.0f} s; compiled {len(compiled)} kernels")


def main(image, kinds):
    config = json.loads(output("buildah", "inspect", "--type=image", image))["OCIv1"]["config"]
    container = output("buildah", "from", "--pull-never", image).strip()
    try:
        root = Path(output("buildah", "mount", container).strip())
        for kind in kinds or [
            it for it in HIDDEN_FLAGS if it == "native" or (root / "opt/coloseek/kernels" / it).exists()
        ]:
            with tempfile.TemporaryDirectory() as scratch:
                check(root, config, kind, Path(scratch))
    finally:
        output("buildah", "rm", container)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
