"""Writes the dashboards and the operator's form of the alerts: `python -m deploy.monitoring.render`."""

import json
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from deploy.monitoring.panels import DASHBOARDS, Panel

_HERE = Path(__file__).parent
_SOURCE = {"type": "prometheus", "uid": "${source}"}
_GRID_WIDTH = 24
_RULE_HEAD = """\
# Written by deploy/monitoring/render.py from deploy/monitoring/prometheus/alerts.yml.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: coloseek}
spec:
"""


def rendered() -> dict[Path, str]:
    alerts = (_HERE / "prometheus/alerts.yml").read_text()
    rule = _RULE_HEAD + textwrap.indent(alerts[alerts.index("groups:") :], "  ")
    return {_HERE.parent / "kubernetes/components/prometheus-operator/rules.yaml": rule} | {
        _HERE / f"dashboards/{name}.json": json.dumps(_dashboard(name, panels), indent=1) + "\n"
        for name, panels in DASHBOARDS.items()
    }


def _dashboard(name: str, panels: Sequence[Panel]) -> dict[str, object]:
    namespaces = 'label_values(up{job="coloseek"}, namespace)'
    return {
        "uid": f"coloseek-{name}",
        "title": f"ColoSeek {name}",
        "tags": ["coloseek"],
        "schemaVersion": 39,
        "refresh": "30s",
        "graphTooltip": 1,
        "time": {"from": "now-1h", "to": "now"},
        "links": [{"type": "dashboards", "tags": ["coloseek"], "includeVars": True, "keepTime": True}],
        "templating": {
            "list": [
                {"name": "source", "type": "datasource", "query": "prometheus"},
                {"name": "namespace", "type": "query", "datasource": _SOURCE, "query": namespaces, "refresh": 2},
            ]
        },
        "panels": [
            {"id": number, "gridPos": place} | _panel(panel)
            for number, (panel, place) in enumerate(zip(panels, _places(panels), strict=True), 1)
        ],
    }


def _places(panels: Sequence[Panel]) -> Iterator[dict[str, int]]:
    x = y = 0
    for panel in panels:
        width, height = (6, 4) if panel.headline else (12, 8)
        yield {"x": x, "y": y, "w": width, "h": height}
        x, y = (x + width, y) if x + width < _GRID_WIDTH else (0, y + height)


def _panel(panel: Panel) -> dict[str, object]:
    # Grafana's own thresholds would turn every number over 80 red.
    color = {"mode": "fixed", "fixedColor": "text"} if panel.headline else {"mode": "palette-classic"}
    return {
        "type": "stat" if panel.headline else "timeseries",
        "title": panel.title,
        "description": panel.about,
        "datasource": _SOURCE,
        "fieldConfig": {"defaults": {"unit": panel.unit, "min": 0, "color": color}, "overrides": []},
        "targets": [
            {"refId": chr(ord("A") + number), "expr": query, "legendFormat": legend}
            for number, (legend, query) in enumerate(panel.queries.items())
        ],
    }


if __name__ == "__main__":
    for path, text in rendered().items():
        path.write_text(text)
