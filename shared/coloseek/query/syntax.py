"""The grammar of query text, and errors that point into it."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from coloseek.errors import InvalidInputError
from coloseek.limits import MAX_QUERY_CHARACTERS, check_limit

_GRAMMAR = r"""
query: any_of
?any_of: all_of (_OR all_of)*
?all_of: factor (_AND factor)*
?factor: _NOT factor -> negated
       | NAME "(" (argument ("," argument)* ","?)? ")" -> call
       | "(" any_of ")"
       | "(" any_of "," (any_of ("," any_of)* ","?)? ")" -> sequence
       | "[" (any_of ("," any_of)* ","?)? "]" -> sequence
       | "{" (pair ("," pair)* ","?)? "}" -> mapping
       | scalar
?argument: any_of | NAME "=" any_of -> keyword
pair: scalar ":" any_of
scalar: TEXT | NUMBER | TIME | NAME

where: (condition (_AND condition)*)?
condition: key (COMPARISON | EQUALS) scalar
         | key IN ("(" scalars ")" | "[" scalars "]")
         | key STARTSWITH scalar
         | key UNDER (scalar | "(" scalars ")")
scalars: (scalar ("," scalar)* ","?)?
?key: NAME | TEXT

_OR.2: /or(?![\w.-])/i | "|"
_AND.2: /and(?![\w.-])/i | "&"
_NOT.2: /not(?![\w.-])/i | "~"
IN.2: /in(?![\w.-])/i
STARTSWITH.2: /startswith(?![\w.-])/i
UNDER.2: /under(?![\w.-])/i
COMPARISON: "<=" | ">=" | "==" | "<" | ">"
EQUALS: "="
NAME: /[^\W\d][\w.-]*/
TEXT: /"(?:[^"]|"")*"/ | /'(?:[^']|'')*'/ | /“[^”]*”/ | /‘[^’]*’/
TIME.2: /[0-9]{4}-[0-9][0-9]-[0-9][0-9](T[0-9:.,+Z-]*[0-9Z])?/
NUMBER: /[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?/
%ignore /[\s\ufeff]+/
"""
_OPERATORS = {"_AND": "AND", "_OR": "OR", "IN": "IN", "STARTSWITH": "STARTSWITH", "UNDER": "UNDER"}
_SHOWN = {
    **_OPERATORS,
    "NAME": "a name",
    "TEXT": "quoted text",
    "NUMBER": "a number",
    "COMPARISON": "a comparison",
    "LPAR": "'('",
    "COLON": "':'",
    "COMMA": "','",
    "RPAR": "')'",
    "RSQB": "']'",
    "RBRACE": "'}'",
    "$END": "the end",
}
_FILTER_HINT = "; a filter has no OR and no negation, so list what is wanted: key IN (a, b)"
_EXCERPT = 24

Node = Tree[Token]


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", start=["query", "where"], propagate_positions=True)


def syntax_tree(text: str, start: str) -> Node:
    check_limit(len(text), MAX_QUERY_CHARACTERS, "characters of text")
    parser = _parser().parse_interactive(text, start)
    try:
        tree: Node = parser.resume_parse()
    except UnexpectedCharacters as error:
        cause = "this quote is never closed" if error.char in "\"'“‘" else f"unexpected {error.char!r}"
        if start == "where" and error.char == "!":
            cause += _FILTER_HINT
        raise InvalidInputError(located(text, error.pos_in_stream or 0, cause)) from None
    except UnexpectedToken as error:
        accepted, token = parser.accepts(), error.token
        cause = "expected " + " or ".join(shown for name, shown in _SHOWN.items() if name in accepted)
        if start == "where" and token.lower() in ("or", "not"):
            cause += _FILTER_HINT
        elif token.type == "NAME" and re.fullmatch(r".*\.\w+", text[: token.end_pos], re.DOTALL):
            cause += "; a file's name goes in quotes"
        elif token.type == "NAME":
            cause += suggestion(token, (word for name, word in _OPERATORS.items() if name in accepted))
        raise InvalidInputError(located(text, len(text) if token.type == "$END" else token.start_pos, cause)) from None
    return tree


def located(text: str, position: int, cause: str) -> str:
    line, column = text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position)
    excerpt = text[position : position + _EXCERPT].partition("\n")[0]
    place = f"line {line}, column {column}" if "\n" in text.rstrip() else f"column {min(position, len(text)) + 1}"
    return f"{place}, at {repr(excerpt) if excerpt else 'the end'}: {cause}"


def folded(name: str) -> str:
    return re.sub("_", "", name.lower())


def suggestion(name: str, known: Iterable[str]) -> str:
    spellings = {folded(word): word for word in known}
    nearest = get_close_matches(folded(name[:_EXCERPT]), spellings, 1, 0.5)
    return f"; did you mean {spellings[nearest[0]]}?" if nearest else ""
