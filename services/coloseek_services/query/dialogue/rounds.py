"""Answering a search that brings feedback."""

from collections.abc import Callable

from coloseek.errors import InvalidInputError
from coloseek.types.feedback import Goal
from coloseek.types.values import SURE_SCORE
from coloseek.v1.feedback_pb2 import Feedback
from coloseek.v1.query_service_pb2 import SearchRequest, SearchResponse
from coloseek.wire.feedback import GOAL_NAMES, GOALS
from coloseek_services.query import paging
from coloseek_services.query.cluster.corpus import Corpus
from coloseek_services.query.dialogue.categories import associative_round, category_round
from coloseek_services.query.dialogue.history import read_history
from coloseek_services.query.dialogue.objects import object_round
from coloseek_services.query.dialogue.roles import Roles, read_roles
from coloseek_services.query.dialogue.targets import target_round
from coloseek_services.query.dialogue.turn import MORE, Turn
from coloseek_services.query.examples import ExampleReader
from coloseek_services.query.formulas import OutOfTimeError, check_size

_ROUNDS: dict[Goal, Callable[[Turn], SearchResponse]] = {
    "object": object_round,
    "category": category_round,
    "target": target_round,
    "associative": associative_round,
}


def answer(corpus: Corpus, reader: ExampleReader, request: SearchRequest) -> SearchResponse:
    feedback, roles = request.feedback, read_roles(request.query)
    goal, history = _goal(feedback, roles), read_history(feedback, corpus)
    plain = SearchRequest()
    plain.CopyFrom(request)
    for field in "feedback", "lesson":
        plain.ClearField(field)
    plain.exclude_ids.extend(sorted(history.rejected | history.shown))
    if feedback.finish and goal != "target":
        plain.min_score = plain.min_score or SURE_SCORE
    earlier, plain.page_token = paging.earlier_hits(corpus.name, request), ""
    if roles.leaves:
        check_size(request.query)
    try:
        if corpus.model:
            reply = _ROUNDS[goal](Turn(corpus, reader, plain, earlier, history, roles, feedback.finish))
        else:
            reply = corpus.search(plain) if roles.leaves else SearchResponse(complete=True)
            reply.learned.summary = "No image is searchable yet."
    except OutOfTimeError:
        reply = SearchResponse(next_page_token=MORE, model=corpus.generation.model_id)
        reply.generation, reply.learned.summary = corpus.generation.number, "No time was left."
    if reply.next_page_token:  # the round's own searches may have had other queries
        reply.next_page_token = paging.next_token(corpus.name, request, earlier, (it.image_id for it in reply.hits))
    reply.learned.goal = GOALS[goal]
    reply.learned.missing_ids.extend(history.missing)
    reply.learned.statistics.CopyFrom(history.statistics(request.exclude_ids))
    reply.learned.statistics.sure = sum(hit.score >= SURE_SCORE for hit in reply.hits)
    return reply


def _goal(feedback: Feedback, roles: Roles) -> Goal:
    if feedback.goal and feedback.goal not in GOAL_NAMES:
        raise InvalidInputError(f"there is no goal {feedback.goal}")
    by_query: Goal = "object" if roles.things and not roles.of_kind("similar") else "category"
    implied: Goal = "target" if feedback.choices else "associative" if feedback.pairs else by_query
    goal = GOAL_NAMES.get(feedback.goal, implied)
    if feedback.choices and goal != "target":
        raise InvalidInputError(f"choices belong to target search, not to {goal} search")
    if feedback.pairs and goal != "associative":
        raise InvalidInputError(f"pairs belong to associative search, not to {goal} search")
    return goal
