// Package deploy_test runs compose.yaml and the recipes in examples/, from the very files that users get.
package deploy_test

import (
	"net"
	"testing"

	"roadstream/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// freeAddress is for a program that cannot say which port it took.
func freeAddress(t *testing.T) string {
	t.Helper()
	listener := listen(t)
	rig.Must(t, listener.Close())
	return listener.Addr().String()
}
