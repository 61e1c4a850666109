package jupyter

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
)

// connection is the file in which Jupyter tells a kernel where to listen and how to sign.
type connection struct {
	Transport       string `json:"transport"`
	IP              string `json:"ip"`
	ShellPort       int    `json:"shell_port"`
	ControlPort     int    `json:"control_port"`
	StdinPort       int    `json:"stdin_port"`
	IOPubPort       int    `json:"iopub_port"`
	HeartbeatPort   int    `json:"hb_port"`
	Key             string `json:"key"`
	SignatureScheme string `json:"signature_scheme"`
	CurvePublicKey  string `json:"curve_publickey"`
	CurveSecretKey  string `json:"curve_secretkey"`
}

func readConnection(path string) (connection, error) {
	c := connection{Transport: "tcp", SignatureScheme: "hmac-sha256"}
	data, err := os.ReadFile(path)
	if err != nil {
		return c, err
	}
	if err = json.Unmarshal(data, &c); err == nil {
		err = c.check()
	}
	if err != nil {
		return c, fmt.Errorf("connection file %s: %w", path, err)
	}
	return c, nil
}

func (c connection) check() error {
	switch {
	case c.CurvePublicKey != "" || c.CurveSecretKey != "":
		return errors.New("CURVE encryption is not supported; turn off transport encryption for this kernel")
	case c.Transport != "tcp" && c.Transport != "ipc":
		return fmt.Errorf("transport %q is neither tcp nor ipc", c.Transport)
	case c.IP == "":
		// Go would take an empty address for every interface.
		return errors.New("ip is missing")
	case min(c.ShellPort, c.ControlPort, c.StdinPort, c.IOPubPort, c.HeartbeatPort) <= 0:
		return errors.New("it needs shell_port, control_port, stdin_port, iopub_port and hb_port")
	case c.Key != "" && hashes[c.SignatureScheme] == nil:
		return fmt.Errorf("signature scheme %q is not supported; use hmac-sha256", c.SignatureScheme)
	}
	return nil
}

func (c connection) listen(port int) (net.Listener, error) {
	if c.Transport == "ipc" {
		path := fmt.Sprintf("%s-%d", c.IP, port)
		// A kernel that was killed leaves its sockets behind, and its successor gets the same paths.
		if info, err := os.Lstat(path); err == nil && info.Mode().Type() == os.ModeSocket {
			_ = os.Remove(path)
		}
		return net.Listen("unix", path)
	}
	host := c.IP
	if host == "*" { // ZeroMQ's spelling of every interface
		host = ""
	}
	return net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
}
