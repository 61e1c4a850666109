package jupyter

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"
)

func TestStartsAndShutdownsLoseNothingAndLeaveNothing(t *testing.T) {
	t.Parallel()
	rounds := 200
	if testing.Short() {
		rounds = 5
	}
	for round := range rounds {
		if !t.Run(fmt.Sprint(round), startAndShutDown) {
			break
		}
	}
}

func startAndShutDown(t *testing.T) {
	// The kernel and all that it starts inherit this pipe, so it ends when the last of them does.
	alive, inherited, err := os.Pipe()
	ok(t, err)
	defer func() { _ = alive.Close() }()
	k := launch(t, interpreted, withEnv("PATH="+os.Getenv("PATH")), func(cmd *exec.Cmd) {
		cmd.ExtraFiles = []*os.File{inherited}
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // as jupyter_client does
	})
	ok(t, inherited.Close())
	control := k.control()
	k.iopub = k.open(k.conn.IOPubPort, zmq4.Sub, "")
	k.iopub.sendFrames(frames{{1}}) // and no waiting to be welcomed
	cell := k.submit(`fmt.Print("first"); exec.Command("sleep", "60").Start() == nil`)
	equal(t, "the status", k.shell.receive().Content["status"], any("ok"))
	shutdown := control.send("shutdown_request", object{})
	k.awaitExit()

	equal(t, "the reply", control.receive().Kind, "shutdown_reply")
	// The two requests are answered side by side, so their statuses may interleave.
	got := map[string]string{}
	for idle := 0; idle < 2; {
		m := k.iopub.receive()
		for _, field := range []string{"execution_state", "text", "data"} {
			if value, has := m.Content[field]; has {
				got[m.Parent] += fmt.Sprint(value, ";")
			}
		}
		if m.Content["execution_state"] == "idle" {
			idle++
		}
	}
	equal(t, "the cell's messages", got[cell], "busy;first;map[text/plain:true];idle;")
	equal(t, "the shutdown's messages", got[shutdown], "busy;idle;")
	ok(t, alive.SetReadDeadline(time.Now().Add(patience)))
	if _, err := io.ReadAll(alive); err != nil {
		t.Errorf("a process is left: %v", err)
	}
}
