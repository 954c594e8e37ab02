"""Reads containers; stops them in a cluster with token authentication and TLS, and prints what happened."""

import concurrent.futures
import json
import os
import pathlib
import secrets
import shlex
import subprocess
import sys
import time

from kubelet import Container, beside_raylet, wait_until

HOME = pathlib.Path.home()

# Ray reads these as it is imported.
subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                "-subj", "/CN=ray", "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost",
                "-keyout", HOME / "tls.key", "-out", HOME / "tls.crt"], check=True, capture_output=True)
os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(), RAY_USE_TLS="1",
                  RAY_TLS_SERVER_KEY=f"{HOME}/tls.key", RAY_TLS_SERVER_CERT=f"{HOME}/tls.crt",
                  RAY_TLS_CA_CERT=f"{HOME}/tls.crt",
                  # A raylet without a head stays up, as KubeRay arranges where the head can come back.
                  RAY_gcs_rpc_server_reconnect_timeout_s="600")
(HOME / "ray-settings").write_text("".join(
    f"export {name}={shlex.quote(value)}\n" for name, value in os.environ.items()
    if name.startswith(("RAY_", "PATH", "PYTHON"))))

import local_cluster  # noqa: E402
import ray  # noqa: E402
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy  # noqa: E402


@ray.remote(num_cpus=0, max_retries=0)
def where():
    return ray.get_runtime_context().get_node_id()


@ray.remote(num_cpus=0, max_retries=0)
def work(name):
    """Takes 20 seconds, or longer if the test is not ready for it to end."""
    (HOME / f"{name}.started").touch()
    time.sleep(20)
    while not (HOME / "release").exists():
        time.sleep(0.1)
    outcome = "finished on " + names[ray.get_runtime_context().get_node_id()]
    (HOME / f"{name}.finished").write_text(outcome)
    return outcome


@ray.remote(num_cpus=0, resources={"actor": 1}, lifetime="detached")
class Resident:
    def ready(self):
        return True


def preferring(name):
    return {"scheduling_strategy": NodeAffinitySchedulingStrategy(ids[name], soft=True)}


def outcome_of(task):
    try:
        return ray.get(task, timeout=180)
    except ray.exceptions.RayError as error:
        return type(error).__name__


def alive():
    return {node["NodeName"] for node in ray.nodes() if node["Alive"]}


def draining():
    return {names[node] for node in ray._private.state.state.get_draining_nodes()}


def with_python(name, script):
    """Runs a hook that has this script in place of Ray's command."""
    (HOME / name).write_text(f"#!/bin/sh\n{script}\n")
    (HOME / name).chmod(0o755)
    return beside_raylet(["--node_id=1", f"--python_worker_command={HOME / name} /worker.py"],
                         specs["idle"]["preStop"])


request = json.load(sys.stdin)
specs = request["containers"]
pool = concurrent.futures.ThreadPoolExecutor(8)
report = {}

# These wait for time-outs, and so run beside the rest.
hanging = pool.submit(with_python, "hang", "sleep 600")
losing_head = pool.submit(with_python, "once", 'echo asked; mkdir "$0.asked" 2>/dev/null')

head = Container(specs["head"])
local_cluster.connect(request["port"], head.process)
busy, idle, plain, actor = (Container(specs[name]) for name in ("busy", "idle", "plain", "actor"))
local_cluster.wait_for_nodes(5, [container.process for container in (head, busy, idle, plain, actor)])
ids = {node["NodeName"]: node["NodeID"] for node in ray.nodes()}
names = {node: name for name, node in ids.items()}

ray.get(Resident.remote().ready.remote(), timeout=180)
tasks = {name: work.options(**preferring(name)).remote(name) for name in ("busy", "plain")}
wait_until(lambda: all((HOME / f"{name}.started").exists() for name in tasks), "the tasks start")
stopping_busy, stopping_plain = pool.submit(busy.stop), pool.submit(plain.stop)
wait_until(lambda: "busy" in draining() or stopping_busy.done(), "the busy node drains")
stopping_plain.result()
report["plainTask"] = outcome_of(tasks["plain"])

report["idle"] = idle.stop()

# One at a time, so that they need few workers.
report["newTasksRanOn"] = [names[ray.get(where.options(**options).remote(), timeout=180)]
                           for options in [preferring("busy"), {"scheduling_strategy": "SPREAD"}] * 3]

# A restarted container: Ray has a dead node and several live ones at its address, and it has no raylet.
restarted = Container({"command": ["sleep", "600"]})
report["deadRay"] = restarted.exec(specs["idle"]["preStop"])
restarted.kill()
report["untouched"] = sorted(alive() - draining() - {"plain"})

report["deadline"] = actor.exec(request["briefHook"])
(HOME / "release").touch()
report["busyTask"] = outcome_of(tasks["busy"])
report["busy"] = stopping_busy.result()

ray.shutdown()
report["head"] = head.stop()
report["noHead"] = actor.exec(specs["actor"]["preStop"])
report["headLostMidway"] = losing_head.result()
report["actorNodeOutlivedItsHooks"] = actor.process.poll() is None
actor.kill()
report["hungRay"] = hanging.result()
print(json.dumps(report))
