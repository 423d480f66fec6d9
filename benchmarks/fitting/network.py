"""Fitting one of the verdict's networks to labelled evidence."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.functional import softplus

from benchmarks.fitting.labelling import Labelled
from coloseek_engine.search.like import Aspect
from coloseek_engine.search.like.evidence import Evidence, Kinds

_BATCH = 32
_RANKING, _PLACING = 1.5, 0.3


class Plan(NamedTuple):
    """A network's size, and how it is fitted."""

    members: int = 1  # it is the mean of so many fits, laid side by side
    units: int = 48
    steps: int = 1500
    rate: float = 0.012
    decay: float = 7e-4
    alarm_cost: float = 0.9  # of a false match at 0.5, where a miss costs 1
    is_added: bool = False  # to the first kind of evidence, which are odds already


def fit_network(data: Labelled, kinds: Kinds, by: Aspect, poses: list[int], plan: Plan) -> dict[str, Any]:
    """Weights as `Network.from_json` reads them."""
    heard = {at: kind for at, kind in enumerate(kinds) if kind.counts(by)}
    fits = [_fit_once(data, heard, poses, plan, seed) for seed in range(plan.members)]
    inputs, biases, outputs, offsets = (torch.cat(parts, dim=-1) for parts in zip(*fits, strict=True))
    names = (kind.name for kind in heard.values())
    return {
        "inputs": dict(zip(names, _rounded(inputs), strict=True)),
        "biases": _rounded(biases),
        "outputs": _rounded(outputs / len(fits)),
        "offset": _rounded(offsets.mean()),
    }


def _fit_once(
    data: Labelled, heard: dict[int, Evidence], poses: list[int], plan: Plan, seed: int
) -> tuple[torch.Tensor, ...]:
    """The weights keep each kind of evidence to its sign."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    evidence = torch.tensor(data.evidence[..., list(heard)][:, :, poses])
    starts = evidence[..., 0] * plan.is_added
    mean = evidence.mean((0, 1, 2))
    spread = evidence.std((0, 1, 2)) + 1e-6
    evidence = (evidence - mean) / spread
    truth = [torch.tensor(part) for part in (data.relevant, data.boxed[:, :, poses], data.wanted, data.usually_wanted)]
    signs = torch.tensor([[kind.sign] for kind in heard.values()])
    inputs = 0.1 * torch.randn(len(heard), plan.units)
    inputs = torch.where(signs != 0, 0.3 * signs * inputs.abs(), inputs)
    biases = 0.5 * torch.randn(plan.units)
    outputs = 0.1 * torch.rand(plan.units)
    offset = torch.tensor(0.0 if plan.is_added else -3.0)
    optimizer = torch.optim.Adam([part.requires_grad_() for part in (inputs, biases, outputs, offset)], plan.rate)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, plan.steps)
    bends = torch.tensor([1.0, -1.0]).repeat(plan.units // 2)
    for batch in torch.multinomial(torch.tensor(data.weights), plan.steps * _BATCH, replacement=True).reshape(
        plan.steps, -1
    ):
        hidden = evidence[batch] @ inputs + biases
        odds = starts[batch] + (hidden + bends * (hidden**2 + 1).sqrt()) @ outputs + offset
        decay = plan.decay * ((inputs**2).sum() + 4 * (outputs**2).sum()) / 2
        optimizer.zero_grad()
        (_loss(odds, plan.alarm_cost, *(part[batch] for part in truth)) + decay).backward()
        optimizer.step()
        schedule.step()
        with torch.no_grad():
            inputs.masked_fill_(inputs * signs < 0, 0)
            outputs.clamp_(min=0)
    scaled = inputs / spread[:, None]
    return scaled, biases - mean @ scaled, outputs, offset[None]


def _loss(
    odds: torch.Tensor,
    alarm_cost: float,
    relevant: torch.Tensor,
    boxed: torch.Tensor,
    wanted: torch.Tensor,
    usually_wanted: torch.Tensor,
) -> torch.Tensor:
    """A true image should beat all false ones, 0 should part the two, and the right pose should win."""
    best = odds.amax(2)
    false = best.masked_fill(relevant, -50).logsumexp(1, keepdim=True)
    ranking = softplus(false - best).log1p()
    placing = boxed.any(2) * softplus(odds.masked_fill(boxed, -50).amax(2) - odds.masked_fill(~boxed, -50).amax(2))
    errors = torch.where(relevant, _error(-best), alarm_cost * _error(best))
    return (
        ((_RANKING * ranking + _PLACING * placing) * relevant).sum(1) / wanted + errors.sum(1) / usually_wanted
    ).mean()


def _error(odds: torch.Tensor) -> torch.Tensor:
    """The logistic loss, bent so that a wrong label cannot pull hard."""
    return (0.4 * softplus(odds)).log1p() / 0.4


def _rounded(tensor: torch.Tensor) -> Any:
    return np.round(tensor.detach().double().numpy(), 4).tolist()
