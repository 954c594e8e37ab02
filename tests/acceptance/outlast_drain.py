"""Runs in the head pod. Fails unless a task on the worker, which ends when it is released, returns."""

import os
import pathlib
import time

import ray


@ray.remote(max_retries=0, label_selector={"ray.io/market-type": "spot"})
def work():
    pathlib.Path("/tmp/started").touch()
    while not os.path.exists("/tmp/release"):
        time.sleep(0.2)
    # The command that releases it has to return before the container goes.
    time.sleep(2)
    return "finished"


ray.init(address=os.environ["POD_IP"] + ":6379", _node_ip_address=os.environ["POD_IP"])
assert ray.get(work.remote()) == "finished"
