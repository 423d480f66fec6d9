"""A query as the text that `parse` reads back to the same query."""

from collections.abc import Callable, Mapping
from dataclasses import astuple

from coloseek.query.examples import Example, Point
from coloseek.query.tree import And, AtLeast, Call, Leaf, Mirror, Not, Or, Query, stated
from coloseek.types.boxes import Box


def phrase(query: Query, name_file: Callable[[bytes], str]) -> str:
    """`name_file` gives the name under which the text mentions an upload."""

    def operand(part: Query) -> str:
        return f"({written(part)})" if isinstance(part, And | Or) else written(part)

    def written(value: object) -> str:
        match value:
            case And() | Or():
                return (" AND " if isinstance(value, And) else " OR ").join(map(operand, value.queries))
            case Not():
                return f"NOT {operand(value.query)}"
            case Call(name, arguments, options):
                named = (f"{key}={written(option)}" for key, option in options.items())
                return f"{name}({', '.join([*map(written, arguments), *named])})"
            case Query() | Example():
                return written(_call(value))
            case bytes():
                return written(name_file(value))
            case str():
                return '"' + value.replace('"', '""') + '"'
            case Box() | Point():
                return written(astuple(value))
            case Mapping():
                return "{" + ", ".join(f"{written(key)}: {written(it)}" for key, it in value.items()) + "}"
            case [int() | float(), _, *_]:
                return f"({', '.join(map(written, value))})"
            case [*items]:
                return f"[{', '.join(map(written, items))}]"
        return repr(value).lower().removesuffix(".0")

    return written(query)


def _call(value: Query | Example) -> Call | bytes:
    match value:
        case AtLeast():
            return Call("ATLEAST", [value.count, *value.queries])
        case Mirror():
            return Call("MIRROR", [value.angle, value.query])
        case Example(image_id=""):
            options = stated(value, "data") | ({"page": value.page + 1} if value.page else {})
            return Call("example", [value.data], options) if options else value.data
        case Example():
            return Call("stored", [value.image_id], stated(value, "image_id", "page"))
    assert isinstance(value, Leaf)
    match call := value.call():
        case Call(name, [Example(data, Box() as box) as lone]) if lone == Example(data, box):
            return Call(name, [data], {"box": box, **call.options})  # the short form, like("cup.jpg", box=...)
    return call
