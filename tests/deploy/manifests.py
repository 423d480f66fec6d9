"""The deployment files, as their own tools render them."""

import json
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
OVERLAYS = DEPLOY / "kubernetes/overlays"
SERVICES = ("query", "extraction", "training", "indexing")


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {' and '.join(missing)}")


def output(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@cache
def rendered(folder):
    return list(yaml.safe_load_all(output("kubectl", "kustomize", folder)))


def of_kind(objects, *kinds):
    return {it["metadata"]["name"]: it for it in objects if it["kind"] in kinds}


def pod_templates(objects):
    return {name: it["spec"]["template"] for name, it in of_kind(objects, "Deployment", "StatefulSet", "Job").items()}


def compose_project(folder):
    """The Compose file with new credentials, both made in a copy of deploy/ as the file's first lines say."""
    copy = shutil.copytree(DEPLOY, folder / "deploy", ignore=shutil.ignore_patterns(".env", "secrets"))
    output("python3", copy / "image/credentials.py", "compose", copy / "compose")
    command = [shutil.which("docker-compose"), "-f", copy / "compose/compose.yaml", "config", "--format", "json"]
    return json.loads(output(*command, env={}))  # the shell's variables would override .env


def dashboard_queries():
    for path in sorted(DEPLOY.glob("monitoring/dashboards/*.json")):
        for panel in json.loads(path.read_text())["panels"]:
            for target in panel["targets"]:
                yield f"{path.stem}: {panel['title']}: {target['legendFormat']}", target["expr"]
