"""A search that brings feedback: the round of each goal. That of object search is in `objects`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from coloseek.errors import InvalidInputError, about
from coloseek.limits import check_limit
from coloseek.query.examples import Example
from coloseek.query.tree import stated
from coloseek.types.feedback import Learned, Statistics
from coloseek.types.hits import SURE_SCORE
from coloseek_engine.arrays import Array, Floats
from coloseek_engine.feedback.category import Estimate, Sway, agreement
from coloseek_engine.feedback.dialogue import (
    JUDGEMENTS_USED,
    MAX_SCREEN,
    Corpus,
    Feedback,
    Turn,
    counted,
    named_weights,
    stacked,
    vectors_of,
)
from coloseek_engine.feedback.lessons import Lesson
from coloseek_engine.feedback.likeness import EVEN
from coloseek_engine.feedback.objects import object_round
from coloseek_engine.feedback.target import Posterior, next_screen, probabilities, remaining_candidates
from coloseek_engine.imaging.reflection import Reflection
from coloseek_engine.search.default_vector import default_vectors
from coloseek_engine.search.labels import JUST_SHORT
from coloseek_engine.search.leaves import example_weights, read_features
from coloseek_engine.search.requests import Answer, Request, by_rank, merged

_ENOUGH = 5  # judgements of each kind, for their agreement to mean something
_SEEDS, _SEED_LEVEL = 5, 0.4  # the query's best hits stand in for it until something is approved
_LEAST_LEVEL = 0.05
_BOXES_USED = 8  # each must be cut out and described; an older one counts as its whole image
_SHOWN_USED = 400  # of the images in choices, the latest
_TARGET_SAMPLE = 256

_Evidence = tuple[Array, Floats]  # (n, d) vectors, and their (n,) levels from -1 to 1


def answer_round(corpus: Corpus, request: Request, feedback: Feedback) -> tuple[Answer, Learned]:
    """The hits after this feedback, with scores from 0 to 1, and what was made of it."""
    turn = Turn.of(corpus, request, feedback)
    history, goal = turn.history, turn.goal
    only_ranks = goal != "object" and turn.roles.ranks and not history.approved
    if feedback.finish and goal != "target" and not only_ranks:
        turn = replace(turn, request=replace(turn.request, min_score=request.min_score or SURE_SCORE))
    if corpus.model:
        answer, learned = {"object": object_round, "target": _target_round}.get(goal, _category_round)(turn)
    else:
        answer = corpus.search(turn.request) if turn.roles.leaves else Answer()
        learned = Learned(goal, "No image is searchable yet.")
    seen = len({*feedback.named, *request.exclude_ids})
    sure = sum(hit.score >= SURE_SCORE for hit in answer.hits)
    counts = Statistics(history.relevant, history.irrelevant, len(history.screens), len(history.pairs), seen, sure)
    return answer, replace(learned, statistics=counts, missing_ids=history.missing)


def category_lesson(turn: Turn) -> tuple[Lesson, _Evidence, Floats]:
    """What ranks in category and associative search, what it was learned from, and the weights of the parts."""
    history, roles = turn.history, turn.roles
    weights = history.weights() if turn.goal == "associative" else EVEN
    if roles.leaves and not (roles.replaced and (history.judgements or history.pairs)):
        evidence = _evidence(turn, seeded=bool(history.pairs), with_looks=False)
        sway = Sway.fit(*evidence, weights, floor=0 if roles.ranks else SURE_SCORE)
        return Lesson(sway=sway, approved=tuple(history.approved)), evidence, weights
    evidence = _evidence(turn)
    return Lesson(estimate=Estimate.fit(*evidence, weights)), evidence, weights


def _category_round(turn: Turn) -> tuple[Answer, Learned]:
    """Associative search is the same, but also learns what counts as alike."""
    history = turn.history
    if not (history.judgements or history.pairs or history.missing or turn.roles.leaves):
        raise InvalidInputError("the search needs a query or a judgement to start from")
    if turn.roles.leaves and not history.judgements and (history.weights() == 1).all():
        summary = "Nothing is judged yet, so the query alone ranks."
        return turn.corpus.search(turn.request), Learned(turn.goal, summary, weights=named_weights(EVEN))
    lesson, evidence, weights = category_lesson(turn)
    answer = _filled_up(turn, lesson, _noted(turn, lesson, turn.explained(turn.guided(lesson, turn.request))))
    summary = f"Learned from {history.relevant:,} relevant and {counted(history.irrelevant, 'irrelevant image')}"
    summary += f" and {counted(len(history.pairs), 'pair')}." if history.pairs else "."
    agreeing = agreement(*evidence, weights) if min(history.relevant, history.irrelevant) >= _ENOUGH else None
    if agreeing is not None:
        summary += f" It tells {agreeing:.0%} of them right from the others."
    if (weights != 1).any():
        ranked = sorted(named_weights(weights).items(), key=lambda pair: -pair[1])
        summary += f" Weights: {', '.join(f'{name} {weight:.1f}' for name, weight in ranked)}."
    return answer, Learned(turn.goal, summary, weights=named_weights(weights), agreement=agreeing)


def _filled_up(turn: Turn, lesson: Lesson, answer: Answer) -> Answer:
    """Adds the images that fail the conditions, as a plain search does, with the approved ones first.

    They follow a query that is all conditions. Any other gets them only if no image at all passes.
    """
    request, roles = turn.request, turn.roles
    if answer.more or request.min_score or not roles.has_conditions:
        return answer
    if roles.ranks or roles.replaced:
        first_page = turn.guided(lesson, replace(request, top=1, earlier=b"")) if request.earlier else answer
        if first_page.hits:
            return answer
    rest = replace(request, exclude_ids=request.exclude_ids + answer.ids)
    answers = [answer]
    approved = turn.history.approved.difference(answer.ids)
    if only := tuple(approved if request.only is None else approved.intersection(request.only)):
        near = turn.corpus.search(replace(rest, only=only, top=len(only)))
        answers.append(replace(near, hits=tuple(replace(it, score=max(it.score, JUST_SHORT)) for it in near.hits)))
    missing = max(request.top - len(answer.hits), 1)
    answers.append(turn.corpus.search(replace(rest, exclude_ids=rest.exclude_ids + only, top=missing)))
    return merged(answers, request.top)


def _target_round(turn: Turn) -> tuple[Answer, Learned]:
    """The hits are the next screen, or at the finish the most probable images. Their scores are probabilities."""
    top = turn.request.top
    check_limit(top, MAX_SCREEN, "images on one screen")
    lesson = Lesson(posterior=(posterior := _posterior(turn)))
    answer = turn.guided(lesson, replace(turn.request, top=_TARGET_SAMPLE + 1, min_score=0))
    sample = {hit.image_id: hit for hit in answer.hits[:_TARGET_SAMPLE]}
    learned = Learned("target", "No image is left to show.", weights=named_weights(posterior.weights))
    if not (found := vectors_of(turn.corpus, sample)):
        return replace(answer, hits=(), more=False), learned
    ids, vectors = list(found), stacked(found.values())
    next_score = answer.hits[-1].score if len(answer.hits) > _TARGET_SAMPLE else None
    own, standing_for = probabilities(posterior.log_weights(vectors), next_score)
    chosen = np.argsort(-own, kind="stable")[:top] if turn.finish else next_screen(vectors, own, standing_for, top)
    screen = by_rank(replace(sample[ids[position]], score=float(own[position])) for position in chosen.tolist())
    candidates = remaining_candidates(own, standing_for)
    summary = (
        f"After {counted(len(turn.history.screens), 'choice')}, the doubt is that among"
        f" {counted(round(candidates), 'image')}. The likeliest has a chance of {own.max():.1%}."
    )
    return (
        _noted(turn, lesson, turn.explained(replace(answer, hits=screen, more=len(ids) > len(screen)))),
        replace(learned, summary=summary, best_id=ids[own.argmax()], best_probability=own.max(), candidates=candidates),
    )


def _posterior(turn: Turn) -> Posterior:
    screens: list[list[str]] = []
    for screen in reversed(turn.history.screens):
        if sum(map(len, screens)) + len(screen) <= _SHOWN_USED:
            screens.append(screen)
    prior = Estimate.fit(*_evidence(turn))
    shown = stacked(turn.history.vectors[image_id] for screen in screens for image_id in screen)
    sizes = np.array([len(screen) for screen in screens], np.float32)
    return Posterior(shown, sizes, prior.centers, prior.coefficients, prior.weights)


def _noted(turn: Turn, lesson: Lesson, answer: Answer) -> Answer:
    if not lesson.sway and any(stated(it, "examples", "unlike") for it in turn.roles.looks.values()):
        return replace(answer, notes=("Feedback is learned on the default feature, whichever one the query names.",))
    return answer


def _evidence(turn: Turn, seeded: bool = True, with_looks: bool = True) -> _Evidence:
    """All that speaks for and against: the judgements first, then the query."""
    known = [*_judged(turn), *(_looks(turn) if with_looks else ())]
    # A palette or sketch has no vector, so it speaks through its best hits even after an approval.
    is_unheard = with_looks and turn.roles.ranks and not turn.roles.replaced
    if is_unheard or (seeded and not any(level > 0 for _, level in known)):
        known += [(vector, _SEED_LEVEL) for vector in _seeds(turn)]
    return stacked(vector for vector, _ in known), np.array([level for _, level in known])


def _judged(turn: Turn) -> Iterator[tuple[Array, float]]:
    boxes_left = _BOXES_USED
    for mark in reversed(turn.history.judgements[-JUDGEMENTS_USED:]):
        vector = turn.history.vectors[mark.image_id]
        if mark.box and boxes_left:
            boxes_left -= 1
            with about(f"the judgement of {mark.image_id!r}"):
                (vector,) = _described(turn, [Example(image_id=mark.image_id, box=mark.box)])
        yield vector, mark.level / 2


def _looks(turn: Turn) -> Iterator[tuple[Array, float]]:
    for leaf in turn.roles.looks.values():
        for examples, sign in (leaf.examples, 1), (leaf.counterexamples, -1):
            weights = example_weights(examples) if examples else []
            for vector, weight in zip(_described(turn, examples), weights, strict=True):
                if weight:
                    yield vector, sign * max(weight / max(weights), _LEAST_LEVEL)


def _described(turn: Turn, examples: Sequence[Example]) -> list[Array]:
    assert turn.corpus.model
    return [default_vectors(row(turn.corpus.model, Reflection())) for row in read_features(examples, turn.corpus)]


def _seeds(turn: Turn) -> list[Array]:
    if not (turn.roles.ranks or turn.roles.replaced):
        together = [it for pair in turn.history.pairs if not pair.apart for it in (pair.first, pair.second)]
        return [turn.history.vectors[it] for it in dict.fromkeys(together[-JUDGEMENTS_USED:])]
    request = replace(turn.request, top=_SEEDS, min_score=0, occurrences=False, earlier=b"")
    best = turn.corpus.search(replace(request, exclude_ids=tuple(turn.history.rejected)))
    return list(vectors_of(turn.corpus, best.ids).values())
