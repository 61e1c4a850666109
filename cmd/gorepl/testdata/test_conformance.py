"""Runs jupyter_kernel_test over tcp and ipc. It skips each test that has no sample, so skips are checked."""

import os
import sys
import tempfile
import unittest
from unittest import mock

import jupyter_kernel_test as suite
from jupyter_client.manager import KernelManager

PATIENCE = 120
suite.TIMEOUT = PATIENCE


class OverTCP(suite.KernelTests):
    transport = "tcp"
    language_name = "go"
    file_extension = ".go"
    code_hello_world = 'fmt.Println("hello, world")'
    code_stderr = 'log.Print("trouble")'
    completion_samples = [
        {"text": "strings.HasP", "matches": ["HasPrefix"]},
        {"text": '_ = "😀"; tensor.Ones(2).Add(1).MatM', "matches": ["MatMul"]},
    ]
    complete_code_samples = ["1", "func f() {\n}", "s := `{`"]
    incomplete_code_samples = ["func f() {", "1 +", "s := `a"]
    invalid_code_samples = ["f())", "x := 'ab'"]
    code_generate_error = 'panic("oh")'
    code_execute_result = [
        {"code": "6 * 7", "result": "42"},
        {"code": "[]int{1, 2}[1]", "result": "2"},
    ]
    code_display_data = [{"code": "memory_status(); 1", "mime": "text/html"}]
    code_history_pattern = "6 ? *"
    supported_history_operations = ("tail", "range", "search")
    code_inspect_sample = "tensor.Ones"

    @classmethod
    def setUpClass(cls):
        folder = cls.enterClassContext(tempfile.TemporaryDirectory())
        ip = os.path.join(folder, "k") if cls.transport == "ipc" else "127.0.0.1"
        cls.km = KernelManager(kernel_name="gorepl", transport=cls.transport, ip=ip)
        cls.km.start_kernel()
        cls.kc = cls.km.client()
        cls.kc.start_channels()
        cls.kc.wait_for_ready(timeout=PATIENCE)

    # The suite takes 0.1 s of quiet for the end of the messages, which doesn't hold on a busy machine.
    def flush_channels(self):
        request = self.kc.comm_info()
        while self.kc.get_shell_msg(timeout=PATIENCE)["parent_header"]["msg_id"] != request:
            pass
        while True:
            message = self.kc.get_iopub_msg(timeout=PATIENCE)
            suite.validate_message(message)
            if message["parent_header"].get("msg_id") == request and message["content"]["execution_state"] == "idle":
                return

    def execute_helper(self, code, **options):
        get_msg = self.kc.iopub_channel.get_msg
        with mock.patch.object(self.kc.iopub_channel, "get_msg", lambda timeout: get_msg(timeout=PATIENCE)):
            return super().execute_helper(code, timeout=PATIENCE, **options)


class OverIPC(OverTCP):
    transport = "ipc"


class Welcome(suite.IopubWelcomeTests):
    kernel_name = "gorepl"
    support_iopub_welcome = True


if __name__ == "__main__":
    result = unittest.main(exit=False).result
    # gorepl has no pager, and nothing that clears a cell's output.
    skipped = sorted(test.id().rpartition(".")[2] for test, _ in result.skipped)
    assert skipped == ["test_clear_output"] * 2 + ["test_pager"] * 2, skipped
    assert result.testsRun == 2 * 12 + 1, result.testsRun
    sys.exit(not result.wasSuccessful())
