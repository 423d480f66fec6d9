"""`like`: the images that show what an example shows.

The index proposes (`proposal`). For each candidate, similar windows vote for poses (`votes`), the poses are refined on
its thumbnail (`alignment`) and measured (`comparison`, `evidence`), and fitted weights give the score (`verdict`).
"""

from coloseek.search.like.example import Example
from coloseek.search.like.matcher import LikeMatcher

__all__ = ["Example", "LikeMatcher"]
