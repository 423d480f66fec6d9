"""The Chromium on PATH, kept off the network, for this benchmark and for the tests."""

import errno
import shutil

from playwright.sync_api import Browser, Playwright

_PROGRAMS = "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"  # the first takes half the CPU
_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


def launch_chromium(playwright: Playwright) -> Browser:
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if program is None:
        raise FileNotFoundError(errno.ENOENT, "not on PATH; on Debian, apt-get installs it", "chromium")
    return playwright.chromium.launch(executable_path=program, args=_QUIET)
