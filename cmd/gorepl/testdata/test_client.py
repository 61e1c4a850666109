"""Drives the kernel with jupyter_client, over libzmq."""

import unittest

from jupyter_client.manager import start_new_kernel
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook


class KernelTest(unittest.TestCase):
    def setUp(self):
        self.manager, self.client = start_new_kernel(kernel_name="gorepl")
        self.addCleanup(self.manager.shutdown_kernel)
        self.addCleanup(self.client.stop_channels)

    def run_cell(self, code, on_text=lambda: None, **options):
        """Gives the reply's content, and the text that the cell showed."""
        shown = []

        def collect(message):
            content = message["content"]
            if text := content.get("text") or content.get("data", {}).get("text/plain"):
                shown.append(text)
                on_text()

        reply = self.client.execute_interactive(code, output_hook=collect, timeout=120, **options)
        return reply["content"], "".join(shown)

    def test_flags_of_install_reach_the_kernel(self):
        self.assertEqual(self.run_cell("memory_status().Limit")[1], "1.000 GiB")

    def test_variables_survive_failures(self):
        self.run_cell("x := 42")
        for code, name in [("x +", "CompileError"), ("panic(x)", "Panic"), ("os.Exit(3)", "Exit")]:
            self.assertEqual(self.run_cell(code)[0]["ename"], name)
        reply, _ = self.run_cell("fmt.Println(); for {}", on_text=self.manager.interrupt_kernel)
        self.assertEqual(reply["ename"], "Interrupted")
        self.assertEqual(self.run_cell("x")[1], "42")
        self.manager.restart_kernel()
        self.client.wait_for_ready(timeout=120)
        self.assertRegex(self.run_cell("x")[0]["evalue"], "^cell 1:1:1: undefined: x")

    def test_input(self):
        code = 'var a, b int; fmt.Print("two numbers? "); fmt.Scan(&a, &b); a * b'
        answers = ["6", "7"]
        _, shown = self.run_cell(code, allow_stdin=True, stdin_hook=lambda _: self.client.input(answers.pop()))
        self.assertEqual(shown, "two numbers? 42")

    def test_input_ends_at_once_if_no_one_can_answer(self):
        _, shown = self.run_cell("var s string; _, err := fmt.Scanln(&s); err == io.EOF", allow_stdin=False)
        self.assertEqual(shown, "true")

    def test_goroutines_panic_keeps_tensors_and_aborts_the_queue(self):
        self.run_cell("x := tensor.Ones(6, 7)")
        self.client.execute('go func() { time.Sleep(time.Second); panic("worker") }(); time.Sleep(time.Hour)')
        self.client.execute("x = nil")
        failed, queued = (self.client.get_shell_msg(timeout=120)["content"] for _ in range(2))
        self.assertIn("worker", failed["evalue"])
        self.assertEqual(queued["status"], "aborted")
        self.assertEqual(self.run_cell("x.Sum().Item()")[1], "42")

    def test_output_arrives_whole(self):
        _, shown = self.run_cell("for i := range 200_000 { fmt.Println(i) }")
        self.assertTrue(shown == "".join(f"{i}\n" for i in range(200_000)))
        code = 'c := exec.Command("/bin/echo", "child"); c.Stdout = os.Stdout; c.Run()'
        self.assertEqual(self.run_cell(code)[1], "child\n")


class NotebookTest(unittest.TestCase):
    def test_output_arrives_whole(self):
        notebook = new_notebook(cells=[new_code_cell("for i := range 200_000 { fmt.Println(i) }")])
        NotebookClient(notebook, kernel_name="gorepl", timeout=120, iopub_timeout=120).execute()
        shown = "".join(output.text for output in notebook.cells[0].outputs)
        self.assertTrue(shown == "".join(f"{i}\n" for i in range(200_000)))


if __name__ == "__main__":
    unittest.main()
