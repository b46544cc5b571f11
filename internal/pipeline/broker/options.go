package broker

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// Options say where a broker keeps its streams and who can reach it. Each overrides what Config says.
type Options struct {
	Config string // a nats-server configuration file
	State  string // a folder, made if need be; by default, broker.roadstream-state

	Serve  bool   // take connections from other processes
	Listen string // host:port; by default, 127.0.0.1:4222

	User, Password  string
	TLSCert, TLSKey string
	Insecure        bool // let anyone in, even from beyond loopback

	// Without any of these three, nothing that has left the broker for an output or a hub is lost in a power cut.
	SyncEvery  time.Duration // leave syncing to the server, which nothing waits for
	SyncAlways bool          // before each acknowledgement
	Replay     bool          // all that it holds can be made again
}

const defaultState = "broker.roadstream-state"

func (o Options) serverOptions() (config *server.Options, err error) {
	config = &server.Options{}
	if o.Config != "" {
		config, err = server.ProcessConfigFile(o.Config)
		if err != nil {
			return nil, fmt.Errorf("cannot use %s: %w", o.Config, err)
		}
	}
	config.JetStream, config.NoSigs, config.DontListen = true, true, !o.Serve
	config.StoreDir = cmp.Or(o.State, config.StoreDir, defaultState)
	config.MaxPayload = server.MAX_PAYLOAD_MAX_SIZE // 8 MiB, a little over pack.MaxBytes
	// All its workers share one connection, and may each ask for a clip at once.
	if !o.Serve {
		config.MaxPending = 64 * int64(config.MaxPayload)
	}
	// A stream's limit is set aside from this, so the real disk would refuse limits that it never meets.
	if config.JetStreamMaxStore <= 0 {
		config.JetStreamMaxStore = 1 << 60
	}
	if o.SyncAlways || o.SyncEvery > 0 {
		config.SyncAlways, config.SyncInterval = o.SyncAlways, o.SyncEvery
	}
	return config, errors.Join(o.setAddress(config), o.setUser(config), o.setTLS(config))
}

// chooseSync reports whether a syncer is to make the streams durable. Where it cannot, the server syncs each
// write. A cluster relies on its replicas.
func (o Options) chooseSync(c *server.Options) (grouped bool) {
	if o.Replay || c.SyncAlways || c.SyncInterval > 0 || clustered(c) {
		return false
	}
	cannotLogIn := hasUsers(c) || len(c.Accounts) > 0 || c.Authorization != "" || c.Username != o.User || mutual(c.TLSConfig)
	bypassesUplink := c.LeafNode.Port != 0 ||
		slices.ContainsFunc(c.LeafNode.Remotes, func(remote *server.RemoteLeafOpts) bool { return remote.Proxy.URL != "" })
	c.SyncAlways = cannotLogIn || bypassesUplink
	return !c.SyncAlways
}

func clustered(c *server.Options) bool { return c.Cluster.Port != 0 || c.Gateway.Port != 0 }

func (o Options) setAddress(config *server.Options) error {
	if o.Listen == "" {
		if config.Host == "" && config.Port == 0 {
			config.Host = "127.0.0.1"
		}
		return nil
	}
	host, digits, err := net.SplitHostPort(o.Listen)
	port, notPort := strconv.ParseUint(digits, 10, 16)
	if err != nil || notPort != nil {
		return fmt.Errorf("cannot listen on %q: write it as HOST:PORT, such as 127.0.0.1:4222", o.Listen)
	}
	config.Host, config.Port = host, cmp.Or(int(port), server.RANDOM_PORT)
	return nil
}

func (o Options) setUser(config *server.Options) error {
	if o.User == "" {
		return nil
	}
	// The server would heed only one of the two, and say nothing.
	if hasUsers(config) || config.Authorization != "" {
		return fmt.Errorf("%s already says who may connect, so --user has no place", o.Config)
	}
	config.Username, config.Password = o.User, o.Password
	return nil
}

func (o Options) setTLS(config *server.Options) (err error) {
	if o.TLSCert == "" {
		return nil
	}
	// Replacing it would drop its demand for client certificates.
	if config.TLSConfig != nil {
		return fmt.Errorf("%s already sets up TLS, so --tls-cert has no place", o.Config)
	}
	config.TLSConfig, err = server.GenTLSConfig(&server.TLSConfigOpts{CertFile: o.TLSCert, KeyFile: o.TLSKey})
	if err != nil {
		return fmt.Errorf("cannot use %s and %s: %w", o.TLSCert, o.TLSKey, err)
	}
	return nil
}
