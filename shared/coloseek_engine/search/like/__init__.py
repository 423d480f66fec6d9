"""`like`: the images that show what an example shows.

The example is cut into windows, the probes (`example`, `foreground`), and the index names images (`proposal`). In each
one, similar windows vote for poses (`votes`, `window_evidence`). The best are refined and compared on its thumbnail
(`alignment`, `comparison`, `blocks`, `pixel_evidence`), and fitted weights turn the evidence into a score (`verdict`).
In a collection with a network, that has the last word (`network_evidence`, `second_opinion`).
"""

from coloseek_engine.search.like.evidence import Aspect
from coloseek_engine.search.like.example import Example
from coloseek_engine.search.like.matcher import LikeMatcher

__all__ = ["Aspect", "Example", "LikeMatcher"]
