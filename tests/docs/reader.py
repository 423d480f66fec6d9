"""Follows one page from top to bottom, doing what each fenced block says.

| Fence               | Is                                                                    |
|---------------------|-----------------------------------------------------------------------|
| python              | run, with the names that the page's earlier blocks have made          |
| sh                  | run or checked by the rules of commands.py                            |
| console             | the same, and the output must be what the page shows                  |
| json file=NAME      | written to that file, which a later block must use                    |
| json                | a sample of output; only parsed                                       |
| text                | not an example                                                        |
"""

import contextlib
import io
import json
import multiprocessing
import os
import re
import sys
from concurrent.futures import ProcessPoolExecutor

from tests.docs import commands
from tests.services.processes import environment

_HANDLER = f"""
[[ "$*" =~ $PASSED_OVER ]] && return
case $1 in
    coloseek) set -- '{sys.executable}' -m coloseek_services.cli "${{@:2}}";;
    python) set -- '{sys.executable}' "${{@:2}}";;
esac
PATH=$REAL_PATH; unset -f command_not_found_handle; "$@"
""".strip()
_names = {}  # of the page, in its own Python process


class Reader(contextlib.AbstractContextManager):
    def __init__(self, folder, server):
        self.folder, self.server, self.unused_files = folder, server, set()
        self._python = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _sit_down, [folder])

    def __exit__(self, *_):
        self._python.shutdown()

    def follow(self, block):
        """What the block printed."""
        self.unused_files = {name for name in self.unused_files if name not in block.text}
        match block.language:
            case "python":
                return self.python(block.text, block.where)
            case "sh":
                return self._shell(block.text)
            case "console":
                command, shown = re.fullmatch(r"\$ (.*?)\n(.*)", block.text, re.DOTALL).groups()
                printed = self._shell(f"{command} || true")
                assert printed == shown, f"it prints {printed!r}"
                return shown
            case "json":
                assert all(isinstance(json.loads(line), dict) for line in block.text.splitlines())
                if block.file:
                    (self.folder / block.file).write_text(block.text)
                    self.unused_files.add(block.file)
                return ""
        assert block.language == "text", "the fence needs one of the languages in tests/docs/reader.py"
        return ""

    def python(self, code, where="<setup>"):
        return self._python.submit(_execute, self._with_own_ports(code), where).result()

    def _shell(self, script):
        listed = commands.list_commands(script, self.folder)
        exported = {name.lower(): value for name, value in re.findall(r"COLOSEEK_(\w+)=(\S+)", script)}
        for words in listed:
            commands.check(words, exported)
        lines = [" ".join(words) for words in listed]
        if any(re.search(commands.NEED_OTHER_MACHINES, text) for text in [script, *lines]):
            return ""
        for line in lines:
            assert re.search(f"{commands.PASSED_OVER}|{commands.RUN}", line, re.DOTALL), f"no rule for: {line[:80]}"
        variables = environment() | {"HOME": str(self.folder), "PASSED_OVER": commands.PASSED_OVER, "no_proxy": "*"}
        done = commands.run_bash(_HANDLER, self._with_own_ports(script), self.folder, variables)
        assert done.returncode == 0 and '"error"' not in done.stdout, done.stdout
        return done.stdout

    def _with_own_ports(self, text):
        addresses = {"50051": self.server.address, "52051": self.server.web.removeprefix("http://")}
        return re.sub(r"(?:localhost|127\.0\.0\.1):(5[02]051)", lambda found: addresses[found[1]], text)


def _sit_down(folder):
    os.chdir(folder)
    os.environ["HOME"] = str(folder)


def _execute(code, where):
    if "ranx" in code:  # it would compile for most of a minute; the engine's kernels need the compiler
        os.environ["NUMBA_DISABLE_JIT"] = "1"
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(compile(code, where, "exec"), _names)
    return printed.getvalue()
