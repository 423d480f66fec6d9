"""What the manual's prose names must exist, and what exists must be in the manual."""

import re
from pathlib import Path

import pytest

from coloseek_services.runtime.settings import Settings
from tests.docs import commands
from tests.docs.pages import PAGES, ROOT, anchors, links, project_files, spans

each_page = pytest.mark.parametrize("page", PAGES)
MANUAL = "\n".join((ROOT / page).read_text() for page in PAGES)


def target(page, link):
    path, _, anchor = link.partition("#")
    return (ROOT / page).parent.joinpath(path or Path(page).name).resolve(), anchor


def options(command):
    return {name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts)}


@each_page
def test_links_lead_somewhere(page):
    inner = {link: target(page, link) for link in links(page) if "://" not in link}
    assert not [
        link for link, (path, anchor) in inner.items() if not path.exists() or (anchor and anchor not in anchors(path))
    ]


def test_the_readme_links_every_page():
    linked = {target("README.md", link)[0] for link in links("README.md")}
    assert [page for page in PAGES if (ROOT / page).resolve() not in linked] == ["README.md"]


@each_page
def test_source_files_that_are_named_exist(page):
    named = [
        span
        for span in spans(page)
        if re.fullmatch(r"[\w/-]+\.(py|proto|ya?ml|toml|md)|[\w-]+/[\w/-]+\.(js|json|csv)", span)
    ]
    assert not [name for name in named if not any(f"/{file}".endswith(f"/{name}") for file in project_files())]


@each_page
def test_commands_in_running_text_exist(page):
    for program, *arguments in (span.split() for span in spans(page) if span.strip()):
        if program == "coloseek" and "COMMAND" not in arguments:
            command, rest = commands.find_command(arguments)
            assert {word for word in rest if word.startswith("--")} <= options(command) | {"--help"}, arguments
        elif program in ("make", "python", "pytest"):
            commands.check([program, *arguments])


def test_every_command_is_listed():
    listed = {span.split()[0] for span in spans("docs/cli.md")}
    assert not set(commands.find_command([])[0].commands) - listed


def test_every_setting_is_listed():
    assert not [name for name in Settings.model_fields if not re.search(rf"`COLOSEEK_{name.upper()}\b", MANUAL)]


@each_page
def test_no_placeholder_is_left(page):
    assert not re.findall(r"(?m)^@?[A-Z]{4,}@?$|\bTODO\b", (ROOT / page).read_text())
