"""The embedded server: all four services on the owner's socket, from the first client until the last has left.

Its arguments are the data folder and the descriptor of the start lock. It prints "ready", or why it is not.
"""

import fcntl
import os
import signal
import sys
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

from coloseek.client.local import USERS_LOCK
from coloseek.errors import ColoSeekError, PreconditionError
from coloseek_services.runtime.sandbox import end_spares, start_spare
from coloseek_services.runtime.starting import loading

_JOB_SECONDS = 2  # for which the last client waits for a job that cannot stop, as while a network loads


def main(data: Path, start_lock: int) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        stack.callback(end_spares)
        with loading():
            start_spare("coloseek_engine.imaging.decode")
            from coloseek_engine.search.like.rehearsal import needs_rehearsal, rehearse
            from coloseek_services.query import service  # noqa: F401 (most of what the node goes on to load)
            from coloseek_services.runtime.access import Access
            from coloseek_services.runtime.settings import load_settings
            from coloseek_services.server.node import SERVICES, running_node, sleep_until
            from coloseek_services.server.ownership import owner_address
        try:
            users = (data / USERS_LOCK).open("a")  # locked until the process ends, so that newcomers wait for that
            address = stack.enter_context(owner_address(data))
            if address is None:
                raise PreconditionError(f"another server is starting on {data}")
            node = stack.enter_context(running_node(load_settings(data=data), SERVICES, _JOB_SECONDS))
            node.listen(address, Access(is_owners=True))
        except (ColoSeekError, OSError) as error:
            print(error, flush=True)
            return
        node.start()
        os.close(start_lock)
        with suppress(BrokenPipeError):
            print("ready", flush=True)
        if needs_rehearsal():  # after installing, while a decoder process compiles what indexing needs
            threading.Thread(target=rehearse, daemon=True).start()
        deserted = threading.Event()
        threading.Thread(target=_await_last_user, args=[users, deserted], daemon=True).start()
        with suppress(KeyboardInterrupt):
            sleep_until(deserted)
    os._exit(0)  # all is on disk, and the client should not wait while the interpreter takes itself apart


def _await_last_user(users: IO[str], deserted: threading.Event) -> None:
    fcntl.flock(users, fcntl.LOCK_EX)
    deserted.set()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
