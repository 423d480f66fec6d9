"""Which replica holds which shards."""

from dataclasses import dataclass

from coloseek.errors import InvalidInputError
from coloseek_services.runtime.settings import Settings


@dataclass(frozen=True, slots=True)
class Group:
    """The replicas of one group hold the same shards of every collection, however many shards it has."""

    number: int = 0
    of: int = 1

    def holds(self, collection_id: int, shard: int) -> bool:
        """The collection's number spreads those that have few shards over the groups."""
        return (shard + collection_id) % self.of == self.number


def own_group(settings: Settings) -> Group:
    if settings.groups > 1 and not settings.peers:
        raise InvalidInputError("COLOSEEK_GROUPS above 1 needs COLOSEEK_PEERS, by which the groups find each other")
    return Group(settings.replica % settings.groups, settings.groups)
