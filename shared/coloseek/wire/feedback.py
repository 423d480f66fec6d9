"""Feedback, and what is learned from it, between Python values and protobuf messages."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar, cast

from coloseek.errors import InvalidInputError
from coloseek.query.examples import stored
from coloseek.types.checks import plain_word, require_one_of
from coloseek.types.feedback import Choice, Goal, Judgement, Judgements, Pair, check_level
from coloseek.v1 import feature_pb2
from coloseek.v1 import feedback_pb2 as messages
from coloseek.wire.values import box_to_wire, ids_to_wire, text_to_wire

_Remark = TypeVar("_Remark", Judgement, Choice, Pair)
GOALS: dict[Goal, feature_pb2.Goal.ValueType] = {
    "object": feature_pb2.GOAL_OBJECT,
    "category": feature_pb2.GOAL_CATEGORY,
    "target": feature_pb2.GOAL_TARGET,
    "associative": feature_pb2.GOAL_ASSOCIATIVE,
}


def feedback_to_wire(
    goal: Goal | None = None,
    judgements: Judgements | None = None,
    choices: Iterable[Choice] = (),
    pairs: Iterable[Pair] = (),
    finish: bool = False,
) -> messages.Feedback | None:
    """None for a plain search."""
    if isinstance(judgements, Mapping):
        judgements = map(Judgement, judgements, judgements.values())
    number = feature_pb2.GOAL_UNSPECIFIED
    if goal is not None:
        number = GOALS[cast(Goal, require_one_of("the goal", plain_word(str(goal)), GOALS))]
    message = messages.Feedback(
        goal=number,
        judgements=map(
            _judgement_to_wire, listed(judgements, Judgement, "judgements are a dictionary of levels by id, or")
        ),
        choices=map(choice_to_wire, listed(choices, Choice, "choices are")),
        pairs=map(_pair_to_wire, listed(pairs, Pair, "pairs are")),
        finish=bool(finish),
    )
    return message if judgements is not None or message.ByteSize() else None


def listed(given: object, kind: type[_Remark], rule: str) -> list[_Remark]:
    """One alone is a list of one, and None an empty one."""
    remarks: list[Any] = list(given) if isinstance(given, Iterable) else [] if given is None else [given]
    for remark in remarks:
        if not isinstance(remark, kind):
            raise InvalidInputError(f"{rule} a list of {kind.__name__}, not {remark!r:.60}")
    return remarks


def _judgement_to_wire(judgement: Judgement) -> messages.Judgement:
    image_id = text_to_wire(judgement.image_id, "a judged id")
    check_level(image_id, judgement.level)
    if isinstance(judgement.level, bool):  # False would pass for "no opinion"
        raise InvalidInputError(f"the judgement of {image_id!r} is a number from -2 to 2, not {judgement.level}")
    box = None if judgement.box is None else stored(image_id, box=judgement.box).box
    return messages.Judgement(image_id=image_id, level=int(judgement.level), box=box_to_wire(box) if box else None)


def choice_to_wire(choice: Choice) -> messages.Choice:
    return messages.Choice(shown=ids_to_wire(choice.shown), closest=text_to_wire(choice.closest or "", "an id"))


def _pair_to_wire(pair: Pair) -> messages.Pair:
    if pair.apart not in (True, False):
        raise InvalidInputError(f"a pair's apart is true or false, not {pair.apart!r:.60}")
    first, second = ids_to_wire([pair.first, pair.second])
    return messages.Pair(first=first, second=second, apart=bool(pair.apart))
