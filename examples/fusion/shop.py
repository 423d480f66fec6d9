"""A small host: a shop that ranks its products by their titles, and adds ColoSeek for a photo of what is wanted."""

import argparse
import asyncio
import json
import os
import re
import sqlite3
import sys
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from coloseek import AsyncClient, ColoSeekError, like
from coloseek.errors import DeadlineExceededError, OverloadedError, UnavailableError
from coloseek.fusion import reciprocal_rank_fusion, sure_first
from coloseek.query.tree import Query

CANDIDATES = 100


def rank_by_title(titles: Mapping[str, str], words: str) -> list[str]:
    """The host's own ranking, here SQLite's BM25."""
    terms = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", words)) or '""'
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE VIRTUAL TABLE products USING fts5(id UNINDEXED, title)")
        database.executemany("INSERT INTO products VALUES (?, ?)", titles.items())
        rows = database.execute("SELECT id FROM products(?) ORDER BY rank, id LIMIT ?", (terms, CANDIDATES))
        return [product for (product,) in rows]


async def fuse(client: AsyncClient, query: Query, by_title: list[str]) -> list[str]:
    """Search finds what the titles missed, and Score judges what they found. The two give the same scores."""
    try:
        found, scored = await asyncio.gather(client.search(query, CANDIDATES), client.score(query, by_title))
    except (UnavailableError, OverloadedError, DeadlineExceededError) as error:
        print(f"Ranking by title alone: {error}", file=sys.stderr)
        return by_title
    by_photo = sorted(scored.hits, key=lambda product: -scored.hits[product].score)
    return sure_first([*found.hits, *scored.hits.values()], reciprocal_rank_fusion(by_title, by_photo))


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("products", type=Path, help="the list that `coloseek index` took, with a title in the metadata")
    parser.add_argument("words")
    parser.add_argument("photo", type=Path)
    parser.add_argument("--server", default="localhost:50051")
    parser.add_argument("--collection", default="default")
    parser.add_argument("--timeout", type=float, default=2.0, help="seconds to wait for ColoSeek")
    given = parser.parse_args()

    products = [json.loads(line) for line in given.products.read_bytes().splitlines() if line.strip()]
    titles = {product["id"]: product["metadata"]["title"] for product in products}
    token = os.environ.get("COLOSEEK_TOKEN")
    async with AsyncClient(given.server, given.collection, token=token, timeout=given.timeout, retry_for=0.2) as client:
        ranking = await fuse(client, like(given.photo), rank_by_title(titles, given.words))
    for product in ranking[:10]:
        print(product, titles.get(product, ""), sep="\t")


if __name__ == "__main__":
    try:
        asyncio.run(main())
    except (ColoSeekError, OSError) as error:
        sys.exit(f"error: {error}")
