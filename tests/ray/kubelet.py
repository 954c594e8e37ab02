"""Starts and stops containers as a kubelet does. A container here has its own mounts and nothing else."""

import contextlib
import os
import pathlib
import signal
import subprocess
import sys
import tempfile
import time

if not os.environ.get("RAYBERTH_ISOLATED"):
    sys.exit("this test needs namespaces: run it as root, or allow unprivileged user namespaces")

# No Ray, and no setting of Ray's.
IMAGE_ENV = {"HOME": os.environ["HOME"], "PATH": "/usr/bin:/bin"}


def wait_until(condition, what):
    deadline = time.monotonic() + 180
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"timed out waiting until {what}")
        time.sleep(0.1)


class Container:
    """`spec` has a `command`, and can have `env`, `preStop` and `grace`."""

    def __init__(self, spec):
        self.spec = spec
        self.env = {**IMAGE_ENV, **spec.get("env", {})}
        self.process = subprocess.Popen(["unshare", "--mount", *spec["command"]], env=self.env,
                                        stdout=sys.stderr, start_new_session=True)
        self.mounts = f"/proc/{self.process.pid}/ns/mnt"
        wait_until(lambda: not os.path.samefile(self.mounts, "/proc/self/ns/mnt"), "a container starts")

    def exec(self, command):
        start = time.monotonic()
        result = subprocess.run(["nsenter", f"--mount={self.mounts}", *command], env=self.env, text=True,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                timeout=self.spec.get("grace", 120))
        return {"status": result.returncode, "output": result.stdout, "seconds": time.monotonic() - start}

    def stop(self):
        start = time.monotonic()
        report = self.exec(self.spec["preStop"]) if self.spec["preStop"] else {}
        self.process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(self.spec["grace"] - (time.monotonic() - start))
        self.kill()
        return {**report, "seconds": time.monotonic() - start}

    def kill(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


def beside_raylet(flags, hook):
    """Runs the hook in a container with a process that only looks like a raylet."""
    raylet = pathlib.Path(tempfile.mkdtemp(dir=pathlib.Path.home())) / "raylet"
    raylet.symlink_to("/bin/sh")
    container = Container({"command": [raylet, "-c", "sleep 600; exit", *flags]})
    name = pathlib.Path(f"/proc/{container.process.pid}/comm")
    wait_until(lambda: name.read_text() == "raylet\n", "the raylet starts")
    result = container.exec(hook)
    container.kill()
    return result
