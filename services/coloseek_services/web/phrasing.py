"""A Query as the text that `coloseek.query.text.parse` reads back to the same query."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from coloseek.errors import InvalidInputError
from coloseek.limits import MAX_QUERY_DEPTH, check_limit
from coloseek.query.similarity import USUAL_NEEDS
from coloseek.types.placement import PARTS
from coloseek.v1 import color_pb2, query_pb2
from coloseek.v1.image_pb2 import Box
from coloseek.wire import box_from_wire, name_of
from coloseek.wire.leaves import COMBINATIONS, LIKENESSES, RELATIONS, needs_from_wire

_PART_NAMES = {box: name for name, box in PARTS.items()}


def phrase(query: query_pb2.Query, name_file: Callable[[bytes], str]) -> str:
    """`name_file` gives the name under which the text mentions an upload."""
    return _Writer(name_file).query(query, 1)


@dataclass(frozen=True, slots=True)
class _Writer:
    name_file: Callable[[bytes], str]

    def query(self, query: query_pb2.Query, depth: int) -> str:
        check_limit(depth, MAX_QUERY_DEPTH, "levels in one query")

        def argument(part: query_pb2.Query) -> str:
            return self.query(part, depth + 1)

        def operand(part: query_pb2.Query) -> str:
            return f"({argument(part)})" if part.WhichOneof("kind") in ("all_of", "any_of") else argument(part)

        match query.WhichOneof("kind"):
            case "all_of":
                return " AND ".join(map(operand, query.all_of.queries))
            case "any_of":
                return " OR ".join(map(operand, query.any_of.queries))
            case "negated":
                return f"NOT {operand(query.negated)}"
            case "at_least":
                return _call("ATLEAST", str(query.at_least.count), *map(argument, query.at_least.queries))
            case "mirror":
                return _call("MIRROR", _number(query.mirror.angle), argument(query.mirror.query))
            case "within":
                name = _PART_NAMES.get(box_from_wire(query.within.part))
                return _call("within", argument(query.within.query), _text(name) if name else _box(query.within.part))
            case "arranged":
                pair = query.arranged
                distance = pair.HasField("distance") and _number(pair.distance)
                relation = name_of(pair.relation, RELATIONS, "relation")
                return _call(relation, argument(pair.first), argument(pair.second), distance=distance)
        return self.leaf(query)

    def leaf(self, query: query_pb2.Query) -> str:
        match query.WhichOneof("kind"):
            case "like":
                by = query.like.by and _text(name_of(query.like.by, LIKENESSES, "likeness"))
                return _call("like", *self.examples(query.like.examples), by=by)
            case "pattern":
                combine = query.pattern.combine and _text(name_of(query.pattern.combine, COMBINATIONS, "combination"))
                return _call("pattern", *self.examples(query.pattern.examples), combine=combine)
            case "similar":
                return self.similar(query.similar)
            case "has_color":
                return _has_color(query.has_color)
            case "palette":
                return _palette(query.palette.swatches)
            case "sketch":
                return _call("sketch", _text(self.name_file(query.sketch.data)))
            case "has_label":
                least = query.has_label.HasField("min_probability") and _number(query.has_label.min_probability)
                return _call("has_label", _text(query.has_label.name), min_probability=least)
        raise InvalidInputError("a query is empty")

    def similar(self, leaf: query_pb2.Similar) -> str:
        needs = needs_from_wire(leaf.needs)
        return _call(
            "similar",
            *self.examples(leaf.examples),
            unlike=_list(map(self.example, leaf.unlike)),
            feature=leaf.feature and _text(leaf.feature),
            goal=_text(needs.goal) if needs.goal else "",
            invariant_to=_list(map(_text, needs.invariant_to)),
            domain=needs.domain != USUAL_NEEDS.domain and _text(needs.domain),
            occlusion=needs.occlusion and "true",
            dark_or_white=needs.dark_or_white and "true",
        )

    def examples(self, examples: Sequence[query_pb2.Example]) -> list[str]:
        """A lone file takes the short form, `like("cup.jpg", box=...)`."""
        match examples[:]:
            case [lone] if lone.HasField("data") and lone.HasField("box") and not (_weight(lone) or lone.page):
                return [_text(self.name_file(lone.data)), f"box={_box(lone.box)}"]
        return [self.example(example) for example in examples]

    def example(self, example: query_pb2.Example) -> str:
        box, weight = example.HasField("box") and _box(example.box), _weight(example)
        if example.HasField("image_id"):
            return _call("stored", _text(example.image_id), box=box, weight=weight)
        file, page = _text(self.name_file(example.data)), example.page and str(example.page + 1)
        return _call("example", file, box=box, weight=weight, page=page) if box or weight or page else file


def _has_color(leaf: color_pb2.HasColor) -> str:
    ranges = {axis.name: _numbers(ends.low, ends.high) for axis, ends in leaf.range.ListFields()}
    limits = {field.name: _number(value) for field, value in leaf.ListFields() if isinstance(value, float)}
    return _call("has_color", *([_text(leaf.name)] if leaf.name else []), **ranges, **limits)


def _palette(swatches: Sequence[color_pb2.Swatch]) -> str:
    """A mapping names each color once, so the shares of equal colors are added."""
    shares: dict[str, float] = {}
    for swatch in swatches:
        shares[swatch.color] = shares.get(swatch.color, 0) + swatch.share
    return _call("palette", "{" + ", ".join(f"{_text(color)}: {_number(it)}" for color, it in shares.items()) + "}")


def _call(name: str, /, *arguments: str, **options: str | int) -> str:
    """An option that is empty or false is left out."""
    return f"{name}({', '.join([*arguments, *(f'{key}={value}' for key, value in options.items() if value)])})"


def _weight(example: query_pb2.Example) -> str:
    return _number(example.weight) if example.HasField("weight") and example.weight != 1 else ""


def _box(box: Box) -> str:
    return _numbers(box.x, box.y, box.width, box.height)


def _list(items: Iterable[str]) -> str:
    return f"[{joined}]" if (joined := ", ".join(items)) else ""


def _numbers(*values: float) -> str:
    return f"({', '.join(map(_number, values))})"


def _number(value: float) -> str:
    return repr(value).removesuffix(".0")


def _text(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
