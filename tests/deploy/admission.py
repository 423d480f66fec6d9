"""Applies each overlay to a real control plane on loopback: `python -m tests.deploy.admission`.

Needs etcd, kubectl, kube-apiserver, kube-controller-manager and openssl. The controllers make the pods, which must pass
the restricted level; with no node they stay Pending. The custom resources get definitions that accept any content,
so their fields are checked by test_manifests.py alone.
"""

import json
import os
import re
import secrets
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path

from deploy.servers import free_ports
from tests.deploy.manifests import DEPLOY, OVERLAYS, of_kind, output, pod_templates, rendered
from tests.services.processes import eventually


@contextmanager
def control_plane(folder):
    """Yields the API's port, and the start of a kubectl command."""
    (store, peer, port), token = free_ports(3), secrets.token_hex()
    key, certificate, config = folder / "key.pem", folder / "ca.crt", folder / "kubeconfig"
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    output("openssl", *request, "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate)
    (folder / "users.csv").write_text(f"{token},admin,1,system:masters\n")
    kubectl = ["kubectl", f"--kubeconfig={config}", f"--cache-dir={folder}/cache"]
    server = [f"--server=https://127.0.0.1:{port}", f"--certificate-authority={certificate}"]
    output(*kubectl, "config", "set-cluster", "test", *server)
    output(*kubectl, "config", "set-credentials", "test", f"--token={token}")
    output(*kubectl, "config", "set-context", "test", "--cluster=test", "--user=test", "--namespace=coloseek")
    output(*kubectl, "config", "use-context", "test")
    with ExitStack() as cleanup:

        def start(program, **flags):
            log = cleanup.enter_context((folder / f"{program}.log").open("w"))
            command = [program, *(f"--{name.replace('_', '-')}={value}" for name, value in flags.items())]
            cleanup.callback(cleanup.enter_context(subprocess.Popen(command, stdout=log, stderr=log, cwd=folder)).kill)

        etcd = f"http://127.0.0.1:{store}"
        start("etcd", listen_client_urls=etcd, advertise_client_urls=etcd, listen_peer_urls=f"http://127.0.0.1:{peer}")
        start(
            "kube-apiserver",
            etcd_servers=etcd,
            bind_address="127.0.0.1",
            advertise_address="127.0.0.1",
            endpoint_reconciler_type="none",
            secure_port=port,
            tls_cert_file=certificate,
            tls_private_key_file=key,
            token_auth_file="users.csv",
            authorization_mode="RBAC",
            service_cluster_ip_range="10.0.0.0/24",
            service_account_issuer="test",
            service_account_key_file=key,
            service_account_signing_key_file=key,
        )
        eventually(lambda: subprocess.run([*kubectl, "get", "--raw=/readyz"], capture_output=True).returncode == 0)
        start(
            "kube-controller-manager",
            kubeconfig=config,
            secure_port=0,
            leader_elect="false",
            controllers="deployment,replicaset,statefulset,job,serviceaccount,horizontalpodautoscaling,disruption",
        )
        yield port, kubectl


def define_custom_resources(kubectl, objects):
    for api, kind in {(it["apiVersion"], it["kind"]) for it in objects}:
        group, _, version = api.partition("/")
        if group in ("keda.sh", "monitoring.coreos.com"):
            schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
            definition = {
                "apiVersion": "apiextensions.k8s.io/v1",
                "kind": "CustomResourceDefinition",
                "metadata": {"name": f"{kind.lower()}s.{group}"},
                "spec": {
                    "group": group,
                    "scope": "Namespaced",
                    "names": {"kind": kind, "plural": f"{kind.lower()}s"},
                    "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
                },
            }
            output(*kubectl, "create", "-f", "-", input=json.dumps(definition))
            output(*kubectl, "wait", "--for=condition=Established", "crd", definition["metadata"]["name"])


def check_pods(kubectl, objects):
    def made():
        pods = json.loads(output(*kubectl, "get", "pods", "-o", "json"))["items"]
        return Counter(re.match(r"query-\d|[a-z0-9]+", pod["metadata"]["name"])[0] for pod in pods)

    least = {name: it["spec"]["minReplicas"] for name, it in of_kind(objects, "HorizontalPodAutoscaler").items()}
    wanted = dict.fromkeys(pod_templates(objects), 1) | least
    eventually(lambda: made() == wanted)
    unconfined = subprocess.run([*kubectl, "run", "plain", "--image=none"], capture_output=True, text=True)
    assert 'violates PodSecurity "restricted' in unconfined.stderr, unconfined
    return sum(wanted.values())


def check_credentials_job(kubectl, port, folder):
    """Its program, with its service account's token."""
    (folder / "token").write_text(output(*kubectl, "create", "token", "credentials").strip())
    (folder / "namespace").write_text("coloseek")
    variables = os.environ | {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(port)}
    tokens = set()
    for word in ("Made", "Kept"):
        assert word in output(sys.executable, DEPLOY / "image/credentials.py", "kubernetes", folder, env=variables)
        tokens.add(output(*kubectl, "get", "secret", "coloseek", "-o", "jsonpath={.data.ADMIN_TOKEN}"))
    assert len(tokens) == 1 and all(tokens)


def main():
    for overlay in sorted(OVERLAYS.iterdir()):
        objects = rendered(overlay)
        with tempfile.TemporaryDirectory() as folder, control_plane(Path(folder)) as (port, kubectl):
            define_custom_resources(kubectl, objects)
            for _ in range(2):  # applying again must work too
                output(*kubectl, "apply", "--warnings-as-errors", "-k", overlay)
            pods = check_pods(kubectl, objects)
            if "credentials" in of_kind(objects, "Job"):
                check_credentials_job(kubectl, port, Path(folder))
        print(f"{overlay.name}: {len(objects)} objects and their {pods} pods admitted; an unconfined pod refused")


if __name__ == "__main__":
    main()
