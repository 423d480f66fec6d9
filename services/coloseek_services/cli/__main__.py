"""The entry point."""

import signal

from coloseek_services.runtime.starting import loading


def run() -> None:
    """While the modules load there is nothing to clean up, so Ctrl-C ends the process without a traceback."""
    usual = signal.getsignal(signal.SIGINT)
    if usual is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    with loading():
        from coloseek_services.cli.main import main

    signal.signal(signal.SIGINT, usual)
    main()


if __name__ == "__main__":
    run()
