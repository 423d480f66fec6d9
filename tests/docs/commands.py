"""Which of the manual's commands run in the tests, and what is checked of the others.

A command that matches none of the three rules fails the test.
"""

import re
import subprocess

import typer

from coloseek_services.cli.main import app
from tests.docs.pages import ROOT

# These keep their whole block from running, since the rest of it would need what they stand for.
NEED_OTHER_MACHINES = "|".join(
    [
        r"^(kubectl|docker|aws|pg_dump|pg_restore) ",
        r"(postgresql|s3)://|\.(example|svc)[:/]",
    ]
)
# These are passed over, and the rest of their block runs.
PASSED_OVER = "|".join(
    [
        r"^(make|pip|npm|source) ",  # install things
        r"^(pytest|python -m tests\.)",  # are the tests
        r"^python -m benchmarks",  # need a suite of photos
        r"^(coloseek serve|python -m deploy\.stack)",  # run until Ctrl-C
    ]
)
# These run. Each that calls a server by its port must name it, so that the test can put its own in place.
RUN = "|".join(
    [
        r"^(coloseek|base64|tr|cp)( |$)",
        r"^(curl|grpcurl|node examples/|python examples/).*(localhost|127\.0\.0\.1):5[02]051",
    ]
)


def check(words, variables=None):
    """Fails if the command names something that the project does not have. `variables` stand in for options."""
    match words:
        case ["coloseek", *arguments]:
            command, rest = find_command(arguments)
            command.make_context("coloseek", rest, default_map=variables)
        case ["make", target, *_]:
            assert re.search(rf"^{target}:", (ROOT / "Makefile").read_text(), re.MULTILINE), f"no target {target}"
        case ["python", "-m", module, *_]:
            path = ROOT / module.replace(".", "/")
            assert path.with_suffix(".py").exists() or (path / "__main__.py").exists(), f"no module {module}"
        case ["pip", *arguments]:
            for group in re.findall(r"\[(\w+)\]", " ".join(arguments)):
                assert f"\n{group} = [" in (ROOT / "pyproject.toml").read_text(), f"no optional group {group}"
    for word in words:
        if word.startswith(("deploy/", "examples/", "tests/")):
            assert (ROOT / word).exists(), f"no file {word}"


def find_command(arguments):
    """The `coloseek` command that the first arguments name, and the other arguments."""
    command, arguments = typer.main.get_command(app), list(arguments)
    while hasattr(command, "commands") and arguments and not arguments[0].startswith("-"):
        assert arguments[0] in command.commands, f"no command {arguments[0]}"
        command = command.commands[arguments.pop(0)]
    return command, arguments


def list_commands(script, folder):
    """The words of every program that the script would start, as bash expands them. It starts none."""
    listing = folder / ".commands"
    listing.write_text("")
    handler = f"""IFS=$'\\037'; printf '%s\\036' "$*" >> '{listing}'"""
    done = run_bash(handler, script, folder, {})
    assert done.returncode == 0, done.stdout
    return [command.split("\x1f") for command in listing.read_text().split("\x1e")[:-1]]


def run_bash(handler, script, folder, environment):
    """With no program on the PATH, bash gives every command to `handler`, as "$@"."""
    prelude = (
        f"set -eo pipefail; enable -n source; REAL_PATH=$PATH; PATH=/none; command_not_found_handle() {{ {handler}; }}"
    )
    return subprocess.run(
        ["/bin/bash", "-c", f"{prelude}\n{script}\nwait"],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
