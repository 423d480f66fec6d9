"""The manual's pages, read as GitHub reads them."""

import re
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = sorted(str(path.relative_to(ROOT)) for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")))


@dataclass(frozen=True)
class Block:
    where: str
    language: str
    file: str  # from a fence such as ```json file=queries.jsonl
    text: str


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse((ROOT / page).read_text())


def blocks(page):
    for token in tokens(page):
        if token.type in ("fence", "code_block"):
            language, _, file = token.info.partition(" file=")
            yield Block(f"{page}:{token.map[0] + 1}", language, file, token.content)


def inline(page):
    return [child for token in tokens(page) for child in token.children or ()]


def spans(page):
    """What stands in backticks."""
    return [token.content for token in inline(page) if token.type == "code_inline"]


def links(page):
    return [token.attrs[key] for token in inline(page) for key in ("href", "src") if key in token.attrs]


def anchors(page):
    every = tokens(page)
    titles = [every[at + 1].content for at, token in enumerate(every) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@cache
def project_files():
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    return [
        name for name in subprocess.check_output(command, cwd=ROOT, text=True).splitlines() if (ROOT / name).exists()
    ]
