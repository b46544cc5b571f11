// Package monitor serves a process's metrics, health and readiness over HTTP.
package monitor

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
)

var readiness atomic.Pointer[func() bool]

// ReadyWhen says how to tell that the process can do its work. Until it is called, it cannot.
func ReadyWhen(ready func() bool) { readiness.Store(&ready) }

var conditions sync.Map // of *func() error

// ReadyOnlyWhen makes the process unready whenever one of its parts has a fault, until drop is called.
func ReadyOnlyWhen(fault func() error) (drop func()) {
	conditions.Store(&fault, nil)
	return func() { conditions.Delete(&fault) }
}

func whyUnready() (err error) {
	if ready := readiness.Load(); ready == nil || !(*ready)() {
		return errors.New("starting, or cut off from the broker")
	}
	for fault := range conditions.Range {
		err = errors.Join(err, (*fault.(*func() error))())
	}
	return errors.Join(err, overdue(unreadyAfter))
}

// Listen opens an address for a server. One without a host, such as :9100, is on loopback.
func Listen(address string) (net.Listener, error) {
	if strings.HasPrefix(address, ":") {
		address = "127.0.0.1" + address
	}
	return net.Listen("tcp", address)
}

// Serve answers /metrics, /healthz and /readyz until stop is called.
func Serve(address string) (stop func(), err error) {
	listener, err := Listen(address)
	if err != nil {
		return nil, fmt.Errorf("cannot serve metrics: %w", err)
	}
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.Handler())
	routes.HandleFunc("GET /healthz", answer(Alive, "alive"))
	routes.HandleFunc("GET /readyz", answer(whyUnready, "ready"))
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 5 * time.Second, IdleTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // it ends only when stopped
	slog.Info("serving metrics", "url", "http://"+listener.Addr().String()+"/metrics")
	return func() { _ = server.Close() }, nil
}

func answer(fault func() error, otherwise string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if err := fault(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, otherwise)
	}
}
