import os
import re

import kubernetes_validate
import pytest
from cloudcoil.models.keda import v1alpha1 as keda
from cloudcoil.models.prometheus_operator import v1 as operator
from typer.main import get_command

from coloseek_services.cli.main import app
from coloseek_services.runtime.redis_queue import RedisQueue
from coloseek_services.runtime.settings import Settings
from coloseek_services.scheduler.dispatcher import QUEUE_NAMES
from deploy.image.credentials import make_up, write_for_compose
from tests.deploy import containers
from tests.deploy.manifests import (
    DEPLOY,
    OVERLAYS,
    ROOT,
    compose_project,
    needs,
    of_kind,
    output,
    pod_templates,
    rendered,
)

pytestmark = needs("kubectl")
OLDEST_KUBERNETES = "1.30"
CUSTOM = {"keda.sh/v1alpha1": keda, "monitoring.coreos.com/v1": operator}


@pytest.fixture(scope="module", params=["trial", "production", "trial with components"])
def objects(request, tmp_path_factory):
    if " " not in request.param:
        return rendered(OVERLAYS / request.param)
    folder = tmp_path_factory.mktemp("overlay")
    top = os.path.relpath(DEPLOY / "kubernetes", folder)
    (folder / "kustomization.yaml").write_text(
        f"namespace: coloseek\nresources: [{top}/overlays/trial]\ncomponents: [{top}/components/keda]"
    )
    return rendered(folder)


def test_every_object_follows_its_schema(objects):
    for one in objects:
        if one["apiVersion"] in CUSTOM:
            getattr(CUSTOM[one["apiVersion"]], one["kind"]).model_validate(one, extra="forbid")
        else:
            kubernetes_validate.validate(one, OLDEST_KUBERNETES, strict=True)


def test_every_pod_is_confined_and_bounded(objects):
    assert of_kind(objects, "Namespace")["coloseek"]["metadata"]["labels"]["pod-security.kubernetes.io/enforce"] == (
        "restricted"
    )
    for template in pod_templates(objects).values():
        pod = template["spec"]
        assert (
            pod["securityContext"].items()
            >= {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}.items()
        )
        for container in pod.get("initContainers", []) + pod["containers"]:
            assert container["securityContext"] == {
                "allowPrivilegeEscalation": False,
                "readOnlyRootFilesystem": True,
                "capabilities": {"drop": ["ALL"]},
            }
            assert container["resources"]["requests"]["cpu"] and container["resources"]["limits"]["memory"]


def test_no_secret_is_in_the_manifests_and_no_port_leaves_the_cluster(objects):
    assert not of_kind(objects, "Secret", "Ingress")
    assert {it["spec"].get("type", "ClusterIP") for it in of_kind(objects, "Service").values()} == {"ClusterIP"}


def test_services_and_budgets_select_one_component(objects):
    labels = [template.get("metadata", {}).get("labels", {}) for template in pod_templates(objects).values()]
    selectors = [it["spec"]["selector"] for it in of_kind(objects, "Service").values()]
    selectors += [it["spec"]["selector"]["matchLabels"] for it in of_kind(objects, "PodDisruptionBudget").values()]
    for selector in selectors:
        chosen = [it | {"coloseek/group": ""} for it in labels if selector.items() <= it.items()]
        assert chosen and all(it == chosen[0] for it in chosen), selector


def test_no_workload_has_two_autoscalers_and_each_shard_keeps_two_replicas(objects):
    scalers = [it for it in objects if it["kind"] in ("HorizontalPodAutoscaler", "ScaledObject")]
    targets = [it["spec"]["scaleTargetRef"]["name"] for it in scalers]
    assert len(set(targets)) == len(targets) and set(targets) <= pod_templates(objects).keys()
    [settings] = [it["data"] for it in of_kind(objects, "ConfigMap").values() if "COLOSEEK_GROUPS" in it["data"]]
    for group in map(str, range(int(settings["COLOSEEK_GROUPS"]))):
        spec = of_kind(objects, "Deployment")[f"query-{group}"]["spec"]
        assert scalers[targets.index(f"query-{group}")]["spec"]["minReplicas"] >= 2
        assert spec["template"]["metadata"]["labels"]["coloseek/group"] == group
        assert spec["minReadySeconds"] > 30 and spec["strategy"]["rollingUpdate"]["maxUnavailable"] == 0
        assert all(
            "coloseek/group" in it["matchLabelKeys"] for it in spec["template"]["spec"]["topologySpreadConstraints"]
        )


def test_every_variable_is_a_setting(objects):
    """A misspelled one would be ignored."""
    named = {name for it in containers.from_kubernetes(objects, make_up()) for name in it.variables}
    known = {f"COLOSEEK_{name.upper()}" for name in Settings.model_fields}
    known |= {option.envvar for option in get_command(app).commands["serve"].params}
    assert {name for name in named if name.startswith("COLOSEEK_")} <= known


def test_keda_watches_the_streams_that_the_services_use():
    scaled = of_kind(rendered(OVERLAYS / "production"), "ScaledObject").values()
    watched = {trigger["metadata"]["stream"] for it in scaled for trigger in it["spec"]["triggers"]}
    assert watched == {RedisQueue(None, name, 1)._stream for name in QUEUE_NAMES.values() if name != "train"}


def test_the_image_tag_is_the_version():
    version = re.search(r'^version = "(.+)"', (ROOT / "pyproject.toml").read_text(), re.MULTILINE)[1]
    texts = "".join(path.read_text() for path in DEPLOY.rglob("*.yaml"))
    assert set(re.findall(r"(?:coloseek:|newTag: )(\d[\d.]+)", texts)) == {version}


@needs("docker-compose")
def test_compose_publishes_only_on_loopback(tmp_path):
    services = compose_project(tmp_path)["services"].values()
    assert {port["host_ip"] for service in services for port in service.get("ports", [])} == {"127.0.0.1"}


def test_credentials_are_new_private_and_kept(tmp_path):
    assert not set(make_up().values()) & set(make_up().values())
    assert write_for_compose(tmp_path)
    first = (tmp_path / ".env").read_text()
    assert not write_for_compose(tmp_path) and (tmp_path / ".env").read_text() == first
    assert not any((tmp_path / name).stat().st_mode & 0o077 for name in (".env", "secrets"))


@needs("actionlint")
def test_the_workflow_passes_its_linter():
    assert output("actionlint", ROOT / ".github/workflows/ci.yml") == ""
