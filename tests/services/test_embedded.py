"""One process on a data folder: finding it, killing it, backing it up, and decoders that die."""

import os
import resource
import shutil
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest

from benchmarks.endurance.pictures import CRASH_MARK, HANG_MARK, crashing_python_path, shapes
from coloseek import Client, errors, like
from coloseek.client.local import ADDRESS_FILE, SERVER_LOCK, try_lock
from coloseek_engine.imaging.decode import make_working_copy
from coloseek_engine.recipe import Recipe
from coloseek_services.extraction.describing import describe_file, prepare
from coloseek_services.runtime.budget import Budget
from coloseek_services.runtime.sandbox import CrashError, Sandbox
from tests.imaging.formats import save
from tests.services.processes import eventually, run, serving


def found(client, number):
    return client.search(like(shapes(number))).hits[0].image_id


def is_free(data):
    with (data / SERVER_LOCK).open() as lock:
        return try_lock(lock)


def test_a_file_that_kills_its_decoder_fails_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", crashing_python_path())
    with Client.local(tmp_path) as client:
        failures = client.add({"a": shapes(1), "killer": shapes(2) + CRASH_MARK, "c": shapes(3)}, wait=True).failures
        assert {key: str(error) for key, error in failures.items()} == {
            "killer": "its decoder died (Segmentation fault)"
        }
        with pytest.raises(errors.UnreadableImageError, match="decoder died"):
            client.search(like(shapes(2) + CRASH_MARK))
        assert (found(client, 1), found(client, 3)) == ("a", "c")


def test_a_decoder_that_hangs_is_replaced(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", crashing_python_path())
    with closing(Sandbox(1, 0.2, int, Budget(2**30))) as sandbox:
        with sandbox.child() as child:
            child.call(make_working_copy, shapes(1), patient=True)
            with pytest.raises(CrashError, match="took more than"):
                child.call(make_working_copy, shapes(1) + HANG_MARK)
        with sandbox.child() as child:
            assert child.call(abs, -1, patient=True) == 1


def test_closing_a_sandbox_ends_a_child_that_is_still_starting(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    sandbox = Sandbox(1, 120, pipe.read_bytes, Budget(2**30))
    with ThreadPoolExecutor(1) as pool:
        starting = pool.submit(sandbox.child().__enter__)
        with pipe.open("wb"):  # which returns once the child waits at the other end
            sandbox.close()
            with pytest.raises(errors.UnavailableError, match="did not start"):
                starting.result(30)


@pytest.mark.skipif(sys.platform != "linux", reason="reads another process's size")
def test_an_image_past_the_pixel_limit_is_refused_under_a_memory_cap():
    within, past = (save(np.zeros((side, side), bool), "PNG") for side in (14_000, 15_000))
    with closing(Sandbox(1, 120, prepare, Budget(2**30))) as sandbox, sandbox.child() as child:
        cap = psutil.Process(child.call(os.getpid)).memory_info().vms + 64 * 2**20
        child.call(resource.setrlimit, resource.RLIMIT_AS, (cap, cap))
        with pytest.raises(errors.LimitExceededError, match="limit of 210,000,000"):
            child.call(describe_file, past, 0, 1, Recipe.current())
        with pytest.raises(CrashError, match="MemoryError"):  # so the cap does bite
            child.call(describe_file, within, 0, 1, Recipe.current())


def test_a_started_server_lasts_until_its_last_user_has_left_or_died(tmp_path):
    holder = "import sys, coloseek; client = coloseek.Client.local(sys.argv[1]); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", holder, tmp_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as starter:
        starter.stdout.readline()
        with Client.local(tmp_path) as joiner:
            starter.kill()
            starter.wait()
            joiner.add({"a": shapes(1)}, wait=True)
            socket_folder = Path((tmp_path / ADDRESS_FILE).read_text().removeprefix("unix:")).parent
            assert stat.S_IMODE(socket_folder.stat().st_mode) == 0o700
    eventually(lambda: is_free(tmp_path))
    assert not socket_folder.exists()
    assert sorted(path.suffix for path in tmp_path.glob("files/*/*")) == [".copies", ".model", ".segment"]


def test_acknowledged_writes_outlive_a_kill_and_a_backup_restores_them(tmp_path):
    data, backup = tmp_path / "data", tmp_path / "backup"
    with serving(data) as running, Client.local(data) as client:
        second = run("serve", "--data", data, "--port", 0)
        assert (second.returncode, "already working" in second.stderr) == (1, True)
        same_port = run("serve", "--data", tmp_path / "other", "--port", running.address.rpartition(":")[2])
        assert (same_port.returncode, len(same_port.stderr.splitlines()), "in use" in same_port.stderr) == (1, 1, True)
        client.add({str(number): shapes(number) for number in range(40)})
        client.delete(["0"])
        running.process.kill()
    with Client.local(data) as client:
        assert run("backup", backup, "--data", data).returncode == 0  # while the backlog is worked off
        assert client.wait().images == 39
    assert "not empty" in run("backup", backup, "--data", data).stderr
    shutil.rmtree(data)
    with Client.local(backup, create=False) as client:
        assert (client.wait().images, found(client, 39), client.verify().damage) == (39, "39", [])


@pytest.mark.skipif(sys.platform != "linux", reason="signals a single thread")
def test_sigterm_stops_the_server_whichever_thread_receives_it(tmp_path):
    with serving(tmp_path) as running:
        threads = [thread.id for thread in psutil.Process(running.process.pid).threads()]
        os.kill(next(it for it in threads if it != running.process.pid), signal.SIGTERM)  # Linux prefers that thread
        try:
            assert running.process.wait(60) == 0
        finally:
            running.process.kill()


def test_a_server_that_cannot_start_says_why(tmp_path, monkeypatch):
    monkeypatch.setenv("COLOSEEK_WORKERS", "many")
    with pytest.raises(errors.PreconditionError, match="COLOSEEK_WORKERS"):
        Client.local(tmp_path)


def test_a_server_that_a_truncated_file_kills_comes_back_and_names_the_damage(tmp_path):
    with Client.local(tmp_path) as client:
        client.add({"a": shapes(1)}, wait=True)
        client.wait(settled=True)
        assert found(client, 1) == "a"
        [segment] = tmp_path.glob("files/*/*.segment")
        os.truncate(segment, 0)
        with pytest.raises(errors.DataLossError, match=f"{segment.name}.*rebuild"):
            found(client, 1)
        client.rebuild()
        client.wait(settled=True)
        assert found(client, 1) == "a"
    eventually(lambda: is_free(tmp_path))


def test_ctrl_c_while_the_modules_load_prints_nothing():
    interrupt = "sys.addaudithook(lambda event, names: names[:1] == ('typer',) and signal.raise_signal(signal.SIGINT))"
    start = f"import runpy, signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler); {interrupt}"
    command = [sys.executable, "-c", f"{start}; runpy.run_module('coloseek_services.cli', run_name='__main__')"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (-signal.SIGINT, "")
