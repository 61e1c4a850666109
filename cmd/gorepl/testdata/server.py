"""Runs Jupyter Server or JupyterLab for a test: on loopback, with a token and none of the developer's settings."""

import contextlib
import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path


def wait_for(condition, what, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


class Server:
    def __init__(self, root):
        self.root, self.token, self.port = root, secrets.token_hex(16), None

    def url(self, path, scheme="http"):
        return f"{scheme}://127.0.0.1:{self.port}/{path}"

    def request(self, method, path, body=None):
        data = body and json.dumps(body).encode()
        request = urllib.request.Request(self.url(path), data, {"Authorization": f"token {self.token}"}, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=90) as response:
            return json.loads(response.read() or "null")

    def answers(self):
        try:
            for info in self.root.glob(".runtime/jpserver-*.json"):
                self.port = json.loads(info.read_text())["port"]
                return self.request("GET", "api/status")
        except (OSError, ValueError):
            pass  # it is still starting
        return None


@contextlib.contextmanager
def serve(module, *args):
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder))
        env = os.environ | {"JUPYTER_TOKEN": server.token, "JUPYTER_RUNTIME_DIR": f"{folder}/.runtime"}
        env |= {"JUPYTER_CONFIG_DIR": f"{folder}/.config", "JUPYTER_DATA_DIR": f"{folder}/.data"}
        command = [sys.executable, "-m", module, "--ip=127.0.0.1", "--port=0", "--no-browser", "--allow-root", *args]
        with subprocess.Popen(command, cwd=folder, env=env) as process:
            try:
                wait_for(lambda: process.poll() is not None or server.answers(), "the server")
                assert process.poll() is None, "the server ended"
                yield server
            finally:
                process.terminate()
