"""Fitting one of the verdict's networks to labelled evidence."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn.functional import softplus

from coloseek_engine.arrays import Array, Floats
from coloseek_engine.search.like import Aspect
from coloseek_engine.search.like.verdict import POSES_BY, STAGES, counts

# More of these can only raise the odds, or only lower them. That keeps the network sane beyond the made-up suite.
_RAISING = (
    "support",
    "count",
    "coverage",
    "votes",
    "likeness",
    "edge direction",
    "chroma correlation",
    "visible",
    "turn",
    "upright",
)
_LOWERING = ("mismatch", "change", "error", "skew", "zoom", "colors", "moved")
_UNITS, _STEPS, _BATCH = 32, 1500, 32
_DECAY = 3e-3


@dataclass(frozen=True)
class Labelled:
    """The candidates of each query, and their poses."""

    evidence: Floats  # (queries, candidates, poses, kinds of evidence)
    relevant: Array  # (queries, candidates)
    boxed: Array  # (queries, candidates, poses): the pose lies on a true box
    weights: Floats  # (queries,): the share of its relevant images that are among the candidates
    alarm_costs: Floats  # (queries,): of a false match at 0.5, where a miss costs 1


def fit_network(data: Labelled, by: Aspect, stage: str, seed: int = 0) -> dict[str, Any]:
    """Weights in the form of `weights.json`."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    names, poses = [name for name in STAGES[stage] if counts(name, by)], POSES_BY[by]
    evidence = torch.tensor(data.evidence[:, :, poses][..., [STAGES[stage].index(name) for name in names]])
    mean, spread = evidence.mean((0, 1, 2)), evidence.std((0, 1, 2)) + 1e-6
    evidence = (evidence - mean) / spread
    relevant, boxed, weights = (torch.tensor(array) for array in (data.relevant, data.boxed[:, :, poses], data.weights))
    alarm_costs = torch.tensor(data.alarm_costs)[:, None]
    signs = torch.tensor(
        [[any(word in name for word in _RAISING) - any(word in name for word in _LOWERING)] for name in names]
    )
    inputs = 0.1 * torch.randn(len(names), _UNITS)
    inputs = torch.where(signs != 0, 0.5 * signs * inputs.abs(), inputs)
    biases, outputs, offset = 0.5 * torch.randn(_UNITS), 0.1 * torch.rand(_UNITS), torch.tensor(-3.0)
    optimizer = torch.optim.Adam([part.requires_grad_() for part in (inputs, biases, outputs, offset)], 0.02)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, _STEPS)
    bends = torch.tensor([1.0, -1.0]).repeat(_UNITS // 2)
    for batch in torch.multinomial(weights, _STEPS * _BATCH, replacement=True).reshape(_STEPS, _BATCH):
        hidden = evidence[batch] @ inputs + biases
        odds = (hidden + bends * (hidden**2 + 1).sqrt()) @ outputs + offset
        optimizer.zero_grad()
        (
            _loss(odds, relevant[batch], boxed[batch], alarm_costs[batch])
            + _DECAY * ((inputs**2).sum() + 4 * (outputs**2).sum()) / 2
        ).backward()
        optimizer.step()
        schedule.step()
        with torch.no_grad():
            inputs.masked_fill_(inputs * signs < 0, 0)
            outputs.clamp_(min=0)
    scaled = inputs / spread[:, None]
    return {
        "inputs": dict(zip(names, _rounded(scaled), strict=True)),
        "biases": _rounded(biases - mean @ scaled),
        "outputs": _rounded(outputs),
        "offset": _rounded(offset),
    }


def _loss(odds: torch.Tensor, relevant: torch.Tensor, boxed: torch.Tensor, alarm_costs: torch.Tensor) -> torch.Tensor:
    """A true image should beat all false ones, 0 should part the two, and the right pose should win."""
    best = odds.amax(2)
    false = best.masked_fill(relevant, -50).logsumexp(1, keepdim=True)
    ranking = 2 * softplus(false - best).log1p()
    threshold = softplus(-best).log1p() + alarm_costs * softplus(false).log1p()
    placing = boxed.any(2) * softplus(odds.masked_fill(boxed, -50).amax(2) - odds.masked_fill(~boxed, -50).amax(2))
    return (((ranking + 0.7 * threshold + 0.3 * placing) * relevant).sum(1) / relevant.sum(1)).mean()


def _rounded(tensor: torch.Tensor) -> Any:
    return np.round(tensor.detach().double().numpy(), 4).tolist()
