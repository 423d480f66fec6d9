"""Whole queries between Python values and protobuf messages."""

from coloseek.errors import InvalidInputError
from coloseek.limits import MAX_QUERY_DEPTH, check_limit
from coloseek.query import builders, spatial, tree
from coloseek.query.colors import HasColor, Palette, Sketch
from coloseek.query.similarity import Similar
from coloseek.query.text import parse
from coloseek.types.labels import HasLabel, has_label
from coloseek.v1 import color_pb2, query_pb2
from coloseek.wire import box_from_wire, box_to_wire, leaves, name_of


def query_to_wire(query: tree.Query | str) -> query_pb2.Query:
    return _node_to_wire(parse(query) if isinstance(query, str) else tree.checked_query(query), 1)


def _node_to_wire(query: tree.Query, depth: int) -> query_pb2.Query:
    check_limit(depth, MAX_QUERY_DEPTH, "levels in one query")

    def below(*queries: tree.Query) -> list[query_pb2.Query]:
        return [_node_to_wire(one, depth + 1) for one in queries]

    match query:
        case tree.And(queries):
            return query_pb2.Query(all_of=query_pb2.Queries(queries=below(*queries)))
        case tree.Or(queries):
            return query_pb2.Query(any_of=query_pb2.Queries(queries=below(*queries)))
        case tree.Not(negated):
            return query_pb2.Query(negated=below(negated)[0])
        case tree.AtLeast(count, queries):
            return query_pb2.Query(at_least=query_pb2.AtLeast(count=count, queries=below(*queries)))
        case tree.Mirror(angle, mirrored):
            return query_pb2.Query(mirror=query_pb2.Mirror(angle=angle, query=below(mirrored)[0]))
        case spatial.Within(what, part):
            return query_pb2.Query(within=query_pb2.Within(query=below(what)[0], part=box_to_wire(part)))
        case spatial.Arranged(first, relation, second, distance):
            (one, other), where = below(first, second), leaves.RELATIONS[relation]
            arranged = query_pb2.Arranged(first=one, relation=where, second=other, distance=distance)
            return query_pb2.Query(arranged=arranged)
    return _leaf_to_wire(query)


def _leaf_to_wire(leaf: tree.Query) -> query_pb2.Query:
    match leaf:
        case tree.Like(examples, by):
            like = query_pb2.Like(examples=map(leaves.example_to_wire, examples), by=leaves.LIKENESSES[by])
            return query_pb2.Query(like=like)
        case tree.Pattern(examples, combine):
            given, how = map(leaves.example_to_wire, examples), leaves.COMBINATIONS[combine]
            return query_pb2.Query(pattern=query_pb2.Pattern(examples=given, combine=how))
        case HasColor():
            return query_pb2.Query(has_color=leaves.has_color_to_wire(leaf))
        case Palette():
            return query_pb2.Query(palette=leaves.palette_to_wire(leaf))
        case Sketch(data):
            return query_pb2.Query(sketch=color_pb2.Sketch(data=data))
        case Similar():
            return query_pb2.Query(similar=leaves.similar_to_wire(leaf))
        case HasLabel(name, min_probability):
            return query_pb2.Query(has_label=query_pb2.HasLabel(name=name, min_probability=min_probability))
    raise InvalidInputError(f"{type(leaf).__name__} is not a kind of query")


def query_from_wire(message: query_pb2.Query) -> tree.Query:
    match message.WhichOneof("kind"):
        case "all_of":
            return tree.And(tuple(map(query_from_wire, message.all_of.queries)))
        case "any_of":
            return tree.Or(tuple(map(query_from_wire, message.any_of.queries)))
        case "negated":
            return tree.Not(query_from_wire(message.negated))
        case "at_least":
            return builders.at_least(message.at_least.count, *map(query_from_wire, message.at_least.queries))
        case "mirror":
            return builders.mirror(message.mirror.angle, query_from_wire(message.mirror.query))
        case "like":
            by = name_of(message.like.by, leaves.LIKENESSES, "likeness")
            return builders.like(*map(leaves.example_from_wire, message.like.examples), by=by)
        case "pattern":
            combine = name_of(message.pattern.combine, leaves.COMBINATIONS, "combination")
            return builders.pattern(*map(leaves.example_from_wire, message.pattern.examples), combine=combine)
        case "has_color":
            return leaves.has_color_from_wire(message.has_color)
        case "palette":
            return leaves.palette_from_wire(message.palette)
        case "sketch":
            return Sketch(message.sketch.data)
        case "similar":
            return leaves.similar_from_wire(message.similar)
        case "has_label":
            return has_label_from_wire(message.has_label)
        case "within":
            return within_from_wire(message.within)
        case "arranged":
            return arranged_from_wire(message.arranged)
    raise InvalidInputError("the query, or a part of it, is empty")


def has_label_from_wire(message: query_pb2.HasLabel) -> HasLabel:
    least = message.min_probability if message.HasField("min_probability") else None
    return has_label(message.name, min_probability=least)


def within_from_wire(message: query_pb2.Within) -> spatial.Within:
    return spatial.within(query_from_wire(message.query), box_from_wire(message.part))


def arranged_from_wire(message: query_pb2.Arranged) -> spatial.Arranged:
    relation = name_of(message.relation, leaves.RELATIONS, "relation")
    distance = message.distance if message.HasField("distance") else None
    return spatial.arranged(query_from_wire(message.first), relation, query_from_wire(message.second), distance)
