import re

import yaml

from deploy.monitoring.render import rendered
from tests.deploy.manifests import DEPLOY, ROOT, needs, output

RULES = DEPLOY / "monitoring/prometheus/alerts.yml"
ALERTS = {rule["alert"]: rule for group in yaml.safe_load(RULES.read_text())["groups"] for rule in group["rules"]}
CASES = ROOT / "tests/deploy/alerts.yml"


@needs("promtool")
def test_each_alert_fires_when_it_should_and_only_then():
    assert "SUCCESS" in output("promtool", "test", "rules", CASES)
    checks = [check for case in yaml.safe_load(CASES.read_text())["tests"] for check in case["promql_expr_test"]]
    assert {name for check in checks for name in re.findall(r"ColoSeek\w+", str(check["exp_samples"]))} == set(ALERTS)


def test_each_alert_points_to_its_section_of_the_runbook():
    sections = re.findall(r"^### (ColoSeek\w+)$", (ROOT / "docs/runbook.md").read_text(), re.MULTILINE)
    assert sorted(sections) == sorted(ALERTS)
    assert all(rule["annotations"]["runbook"] == f"docs/runbook.md#{name.lower()}" for name, rule in ALERTS.items())


def test_the_written_files_are_current():
    stale = [path.name for path, text in rendered().items() if path.read_text() != text]
    assert not stale, "run python -m deploy.monitoring.render"
