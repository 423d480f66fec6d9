import json
import shutil
import signal
import subprocess
import sys
import time

from coloseek.client.local import SERVER_LOCK
from tests.imaging.gallery import jpeg
from tests.services.processes import eventually

CHANGES = "added", "changed", "moved", "removed", "failed"


def test_watching_waits_for_whole_files_follows_renames_and_outlasts_an_unplugging(cli, make_folder, tmp_path):
    folder = make_folder({"a.jpg": 0, "data/" + SERVER_LOCK: b"", "data/own.jpg": 3})
    command = [sys.executable, "-m", "coloseek_services.cli", "index", folder, "--watch", "--json"]
    with (
        (errors := tmp_path / "errors").open("w") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as watcher,
    ):
        try:

            def next_change():
                for report in map(json.loads, watcher.stdout):
                    if counts := {key: report[key] for key in CHANGES if report[key]}:
                        return counts
                return errors.read_text()

            assert next_change() == {"added": 1}
            cli.json("labels", "add", "cup", "a.jpg")
            (folder / "a.jpg").rename(folder / "renamed.jpg")
            assert next_change() == {"moved": 1}
            assert cli.json("get", "renamed.jpg")[0]["labels"][0]["name"] == "cup"

            with (folder / "slow.jpg").open("wb", buffering=0) as file:
                file.write(jpeg(1)[:2000])
                time.sleep(0.5)
                file.write(jpeg(1)[2000:])
            assert next_change() == {"added": 1}

            shutil.move(folder, tmp_path / "away")
            folder.mkdir()  # as a mount point is left
            eventually(lambda: "nothing was changed" in errors.read_text())
            assert cli.ids() == {"renamed.jpg", "slow.jpg"}
            (tmp_path / "away" / "slow.jpg").unlink()
            (tmp_path / "away").replace(folder)
            assert next_change() == {"removed": 1}
            watcher.send_signal(signal.SIGINT)
            assert watcher.wait() == 0
        finally:
            watcher.kill()
    assert "Traceback" not in errors.read_text()


def test_only_a_folder_can_be_watched(plain_cli):
    for command in ("index", "s3://bucket"), ("index", "absent"), ("serve",):
        assert "needs a folder" in plain_cli.refusal(*command, "--watch")
