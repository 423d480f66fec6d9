"""What Kubernetes and Compose would run, in one form: commands, variables and mounted files."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from tests.deploy.manifests import of_kind, pod_templates


@dataclass
class Container:
    name: str
    hostname: str  # which may name several
    command: list[str]
    variables: dict[str, str]
    mounts: dict[str, str | None]  # a file's text, or None for an empty folder


def from_kubernetes(objects, secret):
    """Init containers come before their pod's own. Each workload has one pod."""
    maps = {name: it["data"] for name, it in of_kind(objects, "ConfigMap").items()}
    for name, template in pod_templates(objects).items():
        pod, labels = template["spec"], template.get("metadata", {}).get("labels", {})
        fields = {"metadata.namespace": "coloseek"} | {f"metadata.labels['{key}']": it for key, it in labels.items()}
        for container in pod.get("initContainers", []) + pod["containers"]:
            variables = _variables(container, maps, secret, fields)
            command = [_expand(it, variables) for it in container.get("command", []) + container.get("args", [])]
            entry = [] if "command" in container else _entry_point(container["image"])
            mounts = dict(_mounts(container, pod, maps, secret))
            yield Container(name, name.partition("-")[0], entry + command, variables, mounts)


def from_compose(project):
    for name, service in project["services"].items():
        mounts = {
            it["target"]: Path(project["secrets"][it["source"]]["file"]).read_text()
            for it in service.get("secrets", [])
        }
        for volume in service.get("volumes", []):
            if volume["type"] == "bind":
                source = Path(volume["source"])
                mounts |= {f"{volume['target']}/{it.relative_to(source)}": it.read_text() for it in source.rglob("*.*")}
            else:
                mounts[volume["target"]] = None
        aliases = (service["networks"]["default"] or {}).get("aliases", [name])
        command = (service.get("entrypoint") or _entry_point(service["image"])) + (service.get("command") or [])
        yield Container(name, aliases[0], command, service.get("environment", {}), mounts)


def _entry_point(image):
    return {"coloseek": ["coloseek"], "prom/prometheus": ["prometheus"]}.get(image.partition(":")[0], [])


def _expand(text, variables):
    return re.sub(r"\$\((\w+)\)", lambda match: variables[match[1]], text)


def _variables(container, maps, secret, fields):
    variables = {}
    for source in container.get("envFrom", []):
        variables |= maps[source["configMapRef"]["name"]]
    for variable in container.get("env", []):
        match variable.get("valueFrom"):
            case None:
                value = _expand(variable["value"], variables)
            case {"secretKeyRef": {"name": "coloseek", "key": key}}:
                value = secret[key]
            case {"fieldRef": {"fieldPath": path}}:
                value = fields[path]
            case {"resourceFieldRef": {"resource": "requests.cpu"}}:
                cores = container["resources"]["requests"]["cpu"]
                value = str(math.ceil(int(cores[:-1]) / 1000)) if cores.endswith("m") else cores
            case unknown:
                raise NotImplementedError(unknown)
        variables[variable["name"]] = value
    return variables


def _mounts(container, pod, maps, secret):
    volumes = {volume["name"]: volume for volume in pod.get("volumes", [])}
    for mount in container.get("volumeMounts", []):
        volume = volumes.get(mount["name"], {})
        if source := volume.get("secret") or volume.get("configMap"):
            data = secret if "secret" in volume else maps[source["name"]]
            for item in source.get("items", [{"key": key, "path": key} for key in data]):
                yield f"{mount['mountPath']}/{item['path']}", data[item["key"]]
        else:
            yield mount["mountPath"], None
