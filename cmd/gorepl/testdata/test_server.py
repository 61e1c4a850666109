"""Uses the kernel through Jupyter Server's REST API and WebSocket, as a client on another machine would."""

import json
import unittest
import uuid

import websocket
import zmq
from server import serve

LINES = 200_000


class JupyterServer(unittest.TestCase):
    def open(self, *args):
        self.server = self.enterContext(serve("jupyter_server", *args))
        self.id = self.server.request("POST", "api/kernels", {"name": "gorepl"})["id"]
        self.addCleanup(self.server.request, "DELETE", f"api/kernels/{self.id}")
        self.socket = self.connect()

    def connect(self):
        url = self.server.url(f"api/kernels/{self.id}/channels?session_id={uuid.uuid4()}", "ws")
        header = {"Authorization": f"token {self.server.token}"}
        socket = websocket.create_connection(
            url, 90, header=header, http_no_proxy=["127.0.0.1"], skip_utf8_validation=True
        )
        self.addCleanup(socket.shutdown)
        return socket

    def start(self, code):
        """Sends a cell, and yields the type and content of its outputs until the kernel is idle."""
        header = {"msg_id": uuid.uuid4().hex, "msg_type": "execute_request", "session": "test", "version": "5.4"}
        content = {"code": code, "silent": False, "stop_on_error": False}
        request = {"channel": "shell", "header": header, "parent_header": {}, "metadata": {}, "content": content}
        self.socket.send(json.dumps(request))
        while True:
            message = json.loads(self.socket.recv())
            if message["channel"] == "iopub" and message["parent_header"].get("msg_id") == header["msg_id"]:
                if message["content"].get("execution_state") == "idle":
                    return
                yield message["msg_type"], message["content"]

    def printed(self, code):
        return "".join(content["text"] for kind, content in self.start(code) if kind == "stream")

    def check_flood(self, padding):
        got = self.printed(f'for i := range {LINES} {{ fmt.Println(i, "{padding}") }}').splitlines()
        self.assertEqual(len(got), LINES, got[-3:])
        self.assertIsNone(next((line for i, line in enumerate(got) if line != f"{i} {padding}"), None))

    def test_with_default_settings(self):
        self.open()
        self.check_flood("")  # within the 3 MB that the server allows at once
        self.check_interrupt_reconnect_and_restart()

    def test_every_line_arrives_beside_stalled_subscribers(self):
        self.open("--ZMQChannelsWebsocketConnection.iopub_data_rate_limit=0")
        self.connect()  # a second tab, which reads nothing
        ports = json.loads((self.server.root / ".runtime" / f"kernel-{self.id}.json").read_text())
        stalled = zmq.Context.instance().socket(zmq.SUB)
        self.addCleanup(stalled.close, 0)
        stalled.rcvhwm, stalled.rcvbuf = 1, 4096
        stalled.subscribe(b"")
        stalled.connect(f"tcp://127.0.0.1:{ports['iopub_port']}")
        self.assertTrue(stalled.poll(90_000), "no welcome")
        self.check_flood("x" * 80)  # twice what the kernel queues for a subscriber

    def check_interrupt_reconnect_and_restart(self):
        errors = []
        for kind, content in self.start('x := 6\nfmt.Println("looping")\nfor {}'):
            if kind == "stream":
                self.server.request("POST", f"api/kernels/{self.id}/interrupt")
            elif kind == "error":
                errors.append(content["evalue"])
        self.assertIn("interrupted", "".join(errors))

        self.socket.close()
        self.socket = self.connect()
        self.assertEqual(self.printed("fmt.Println(x * 7)"), "42\n")

        self.server.request("POST", f"api/kernels/{self.id}/restart")
        self.socket = self.connect()
        self.assertIn("undefined: x", "".join(c["evalue"] for kind, c in self.start("x") if kind == "error"))


unittest.main()
