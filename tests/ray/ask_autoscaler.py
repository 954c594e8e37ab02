"""Reads RayClusters and task shapes; prints what Ray's own code makes of each cluster.

That is why the autoscaler crashes, or else each group's resources and the groups launched for each shape;
and the groups whose start parameters `ray start` refuses.
"""

import json
import logging
import subprocess
import sys

import jsonschema
from ray._private.parameter import RayParams
from ray._private.resource_and_label_spec import ResourceAndLabelSpec
from ray._private.services import determine_plasma_store_config
from ray._private.utils import parse_resources_json
from ray.autoscaler._private.cli_logger import cf, cli_logger
from ray.autoscaler._private.kuberay.autoscaling_config import _derive_autoscaling_config_from_ray_cr
from ray.autoscaler.v2.instance_manager.config import AutoscalingConfig
from ray.autoscaler.v2.scheduler import ResourceDemandScheduler, SchedulingRequest
from ray.autoscaler.v2.utils import ResourceRequestUtil
from ray.core.generated.common_pb2 import LABEL_OPERATOR_IN, LABEL_OPERATOR_NOT_IN
from ray.scripts.scripts import start

# jsonschema.validate() first checks Ray's schema itself, which is most of the time for each cluster.
jsonschema.validate = lambda config, schema: jsonschema.Draft7Validator(schema).validate(config)


def launched(node_types, shape):
    conditions = [(key, LABEL_OPERATOR_NOT_IN if value[0] == "!" else LABEL_OPERATOR_IN, [value.lstrip("!")])
                  for key, value in shape.get("selector", {}).items()]
    task = ResourceRequestUtil.make(shape["needs"], label_selectors=[conditions] if conditions else None)
    reply = ResourceDemandScheduler().schedule(SchedulingRequest(
        disable_launch_config_check=True,
        node_type_configs=node_types,
        resource_requests=ResourceRequestUtil.group_by_count([task])))
    return [launch.instance_type for launch in reply.to_launch]


def ask_autoscaler(cluster, shapes):
    try:
        config = _derive_autoscaling_config_from_ray_cr(cluster)
    except Exception as error:
        return {"crash": repr(error)[:200]}
    for group in config["available_node_types"].values():
        group["min_workers"] = 0  # So that only the task launches a node.
    node_types = AutoscalingConfig(config, skip_content_hash=True).get_node_type_configs()
    del node_types["headgroup"]  # No node is said to be running, so it would launch a head too.
    return {"resources": {name: group["resources"] for name, group in config["available_node_types"].items()},
            "launches": [launched(node_types, shape) for shape in shapes]}


def script_for(group):
    """The options as KubeRay pastes them into its script."""
    parameters = dict(group.get("rayStartParams", {}))
    custom = {name: float(amount[:-1]) / 1000 if amount.endswith("m") else float(amount.replace("G", "e9"))
              for name, amount in group.get("resources", {}).items()
              if not name.lower().endswith(("cpu", "gpu")) and name != "memory"}
    if custom:
        parameters["resources"] = f"'{json.dumps(custom)}'"
    return " ".join(f"--{key}" if value == "true" else f"--{key}={value}"
                    for key, value in sorted(parameters.items())) + " --block"


def is_refused(group):
    shell = subprocess.run(["bash", "-c", r"printf '%s\0' " + script_for(group)], env={"CPUS": "1"},
                           capture_output=True, text=True)
    try:
        shell.check_returncode()
        options = start.make_context("start", shell.stdout.split("\0")[:-1]).params
        resources = parse_resources_json(options["resources"], cli_logger, cf)
        RayParams(resources=resources)
        if options["object_store_memory"] is not None:
            determine_plasma_store_config(options["object_store_memory"], "/tmp", plasma_directory="/tmp")
        spec = ResourceAndLabelSpec(options["num_cpus"] or 0, options["num_gpus"] or 0, 0, 0, 0, resources)
        spec._is_resolved = True  # Resolving would look for this machine's accelerators.
        spec.to_resource_dict()
    except Exception:
        return True
    return False


def judge(cluster, shapes):
    groups = [cluster["spec"]["headGroupSpec"]] + cluster["spec"].get("workerGroupSpecs", [])
    refused = [group.get("groupName", "headgroup") for group in groups if is_refused(group)]
    return {"refused": refused, **ask_autoscaler(cluster, shapes)}


logging.disable()
request = json.load(sys.stdin)
print(json.dumps([judge(cluster, request["shapes"]) for cluster in request["clusters"]]))
