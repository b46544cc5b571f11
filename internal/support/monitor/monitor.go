// Package monitor serves a process's metrics, health and readiness over HTTP.
package monitor

import (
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

var faults sync.Map // of errors, by the part of the process that has them

// SetFault makes the process unready because one of its parts cannot work. A nil fault says that it can again.
func SetFault(part string, fault error) {
	if fault == nil {
		faults.Delete(part)
	} else {
		faults.Store(part, fault)
	}
}

var conditions sync.Map // of *func() bool

// ReadyOnlyWhen adds a condition of being ready, until drop is called.
func ReadyOnlyWhen(holds func() bool) (drop func()) {
	conditions.Store(&holds, nil)
	return func() { conditions.Delete(&holds) }
}

func conditionsHold() bool {
	for holds := range conditions.Range {
		if !(*holds.(*func() bool))() {
			return false
		}
	}
	return true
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
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "alive") })
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if ready := readiness.Load(); ready == nil || !(*ready)() || !conditionsHold() {
			http.Error(w, "starting, cut off from the broker, or unable to write an output", http.StatusServiceUnavailable)
			return
		}
		for part, fault := range faults.Range {
			http.Error(w, fmt.Sprintf("%s: %s", part, fault), http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ready")
	})
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 5 * time.Second, IdleTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // it ends only when stopped
	slog.Info("serving metrics", "url", "http://"+listener.Addr().String()+"/metrics")
	return func() { _ = server.Close() }, nil
}
