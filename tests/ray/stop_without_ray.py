"""Reads hooks; runs them where Ray is missing or broken, and prints what happened."""

import http.server
import json
import sys
import threading

from kubelet import Container, beside_raylet

request = json.load(sys.stdin)
report = {"requests": []}


class Recorder(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        report["requests"].append([self.path, self.headers["X-Why"]])
        self.send_response(204)
        self.end_headers()


# The host name stands for the pod's address.
empty = Container({"command": ["sleep", "600"], "env": {"HOSTNAME": "127.0.0.2"}})
report["noRay"] = empty.exec(request["alone"])
report["sleep"] = empty.exec(request["sleep"])
for address in ("127.0.0.1", "127.0.0.2"):
    with http.server.HTTPServer((address, request["port"]), Recorder) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        empty.exec(request["httpGet"])
empty.kill()

report["oldRay"] = beside_raylet(["--python_worker_command=/bin/true /worker.py"], request["exec"])
report["noPython"] = beside_raylet(["--node_id=1", '--python_worker_command="/no such/python" /worker.py'],
                                   request["exec"])
print(json.dumps(report))
