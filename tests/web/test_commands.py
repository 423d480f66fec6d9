"""How `coloseek demo` and `coloseek serve` start the workbench."""

import os
import pty
import signal
import subprocess
from urllib.parse import urlsplit

from tests.services.processes import COMMAND, environment, eventually, run
from tests.web.album import cut
from tests.web.face import Face


def test_in_a_terminal_the_demo_opens_a_browser_and_ends_on_ctrl_c(tmp_path):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/cat.jpg").write_bytes(cut("cat", 0))
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}.part && mv {opened}.part {opened}\n')
    browser.chmod(0o700)
    keyboard, terminal = pty.openpty()
    options = {"cwd": tmp_path, "env": environment() | {"BROWSER": str(browser)}, "stdin": terminal, "stderr": terminal}
    with subprocess.Popen([*COMMAND, "demo", "photos"], stdout=subprocess.DEVNULL, **options) as demo:
        try:
            os.set_blocking(keyboard, False)
            eventually(lambda: drained(keyboard) and opened.exists())
            url = urlsplit(opened.read_text().strip())
            listed = Face(url.geturl()).post("ListImages", {"collection": url.query.removeprefix("collection=")})
            assert [image["id"] for image in listed.json["images"]] == ["cat.jpg"]
        finally:
            demo.send_signal(signal.SIGINT)
    os.close(terminal)
    os.close(keyboard)
    assert demo.returncode == 0


def drained(descriptor):
    """A terminal that nobody reads would block the program."""
    with open(descriptor, "rb", buffering=0, closefd=False) as screen:
        screen.read()
    return True


def test_a_port_that_is_taken_is_named(url, tmp_path):
    done = run("serve", "--data", tmp_path, "--port", 0, "--web-port", urlsplit(url).port)
    assert done.returncode != 0
    assert "already in use; choose another with --web-port" in done.stderr
