"""Every space × feature × measure under every change; the advisor's table; and its advice checked on other pictures."""

import csv
import itertools
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.features.trials import measure_specs, measure_views, trials_by_domain
from benchmarks.tables import show
from coloseek.types.feature_specs import DEFAULT_SPECS, MEASURE_NAMES, MEASURES_OF, VIEWS, Spec, is_stored, parse_spec
from coloseek.types.needs import DOMAINS, Needs
from coloseek.types.taxonomy import INVARIANCES, TAXONOMY
from coloseek_engine.channels.features.advisor import CONDITIONS, TABLE, Figures, advise, measured

Results = dict[str, dict[str, Figures]]  # by domain and feature
_EXTRAS = 6
_show = partial(show, form=".2f")
# §3.3 and §4.2: the space for each change, and the measure for each domain.
_PAPER_SPACES = {"highlights": "hue", "light_color": "ratio-m"}
_PAPER_MEASURES = {"broad": "intersection", "narrow": "cosine"}


def survey(photos: Path, coil: Path, write: bool) -> None:
    specs = [Spec(space, *rest) for space in TAXONOMY for rest in _features_and_measures()]
    results = _measure(photos, coil, specs, check=False)
    for domain, figures in results.items():
        _show(f"{domain}: view", {view: figures[view] for view in VIEWS})
        _show(f"{domain}: space", {name: figures[f"{name}/histogram/manhattan"] for name in TAXONOMY})
        _show(f"{domain}: feature", {name: _mean(figures, f"{name}/manhattan") for name in MEASURES_OF})
        _show(f"{domain}: measure", {name: _mean(figures, f"histogram/{name}") for name in MEASURE_NAMES})
    if write:
        kept = _shortlist(results)
        with TABLE.open("w", newline="") as file:
            table = csv.writer(file, lineterminator="\n")
            table.writerow(["domain", "feature", *CONDITIONS])
            for domain, name in itertools.product(DOMAINS, kept):
                table.writerow([domain, name, *(f"{value:.2f}" for value in results[domain][name].values())])


def check(photos: Path, coil: Path) -> None:
    """Under each change: the default, the advice with the default set and with any feature, and the paper's advice."""
    picks: dict[str, dict[str, dict[str, str]]] = {domain: {} for domain in DOMAINS}
    for domain, condition in itertools.product(DOMAINS, CONDITIONS):
        wanted = [condition] if condition in INVARIANCES else []
        advice = advise(Needs(None, domain, wanted, occlusion=not wanted))
        paper = f"{_PAPER_SPACES.get(condition, 'normalized-xyz')}/histogram/{_PAPER_MEASURES[domain]}"
        ways = {"default": "appearance", "advised": advice.spec, "added": advice.missing or advice.spec, "paper": paper}
        for way, name in ways.items():
            picks[domain].setdefault(way, {})[condition] = name
    names = {name for ways in picks.values() for way in ways.values() for name in way.values()} | set(measured("broad"))
    results = _measure(photos, coil, [parse_spec(name) for name in sorted(names - set(VIEWS))], check=True)
    for domain, chosen in picks.items():
        figures = results[domain]
        _show(domain, {way: {key: figures[name][key] for key, name in by.items()} for way, by in chosen.items()})
        _show(f"{domain}: the advisor's table", {name: figures[name] for name in measured(domain)})


def _features_and_measures() -> list[tuple[str, str]]:
    return [(feature, measure) for feature, measures in MEASURES_OF.items() for measure in measures]


def _measure(photos: Path, coil: Path, specs: Sequence[Spec], check: bool) -> Results:
    return {
        domain: {
            name: dict(zip(CONDITIONS, ranks, strict=True))
            for name, ranks in (measure_views(trials) | measure_specs(trials, specs)).items()
        }
        for domain, trials in trials_by_domain(photos, coil, check).items()
    }


def _shortlist(results: Results) -> list[str]:
    """The default set, and then one by one whichever feature adds most, over all needs of one or two invariances."""
    wishes = [wanted for count in range(3) for wanted in itertools.combinations(INVARIANCES, count)]
    flags = (False, True)
    needs = [Needs(*answers) for answers in itertools.product((None, "object"), DOMAINS, wishes, flags, flags)]
    merits = {
        name: np.array([one.merit(results[one.domain][name]) * one.admits(name) for one in needs])
        for name in results["broad"]
    }
    kept = [*VIEWS, *DEFAULT_SPECS]
    for _ in range(_EXTRAS):
        reached = np.max([merits[name] for name in kept], axis=0)
        gains = {name: np.maximum(merit, reached).sum() for name, merit in merits.items() if not is_stored(name, ())}
        kept.append(max(gains, key=gains.__getitem__))
    return kept


def _mean(figures: Mapping[str, Figures], ending: str) -> Figures:
    """Over all spaces."""
    return {key: float(np.mean([figures[f"{space}/{ending}"][key] for space in TAXONOMY])) for key in CONDITIONS}
