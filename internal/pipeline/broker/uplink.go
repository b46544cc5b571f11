package broker

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const (
	// handshakeFor is how long a new link waits for no other writes, since a hub gives a login two seconds.
	handshakeFor = 5 * time.Second
	dialTimeout  = 30 * time.Second
	chunkBytes   = 32 << 10
	heldChunks   = 1024
)

// uplink holds back what a vehicle sends to its hub until the vehicle's own copy is durable. Otherwise a power
// cut would take events that the hub has, and the next boot would give their numbers to others.
//
// It is an HTTP proxy on loopback, which is the server's only hook on that link. TLS passes through it.
type uplink struct {
	syncer        *syncer
	authorization string
}

// startUplink routes the remotes through an uplink until ctx ends.
func startUplink(ctx context.Context, remotes []*server.RemoteLeafOpts, syncer *syncer) error {
	if len(remotes) == 0 {
		return nil
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	user, password := "broker", rand.Text()
	for _, remote := range remotes {
		remote.Proxy.URL, remote.Proxy.Username, remote.Proxy.Password = "http://"+listener.Addr().String(), user, password
	}
	proxy := &http.Server{
		Handler:           uplink{syncer, "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))},
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: dialTimeout,
	}
	go func() { _ = proxy.Serve(listener) }() // it ends only when closed
	context.AfterFunc(ctx, func() { _ = proxy.Close() })
	return nil
}

func (u uplink) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if subtle.ConstantTimeCompare([]byte(request.Header.Get("Proxy-Authorization")), []byte(u.authorization)) != 1 {
		w.WriteHeader(http.StatusProxyAuthRequired)
		return
	}
	vehicle, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer vehicle.Close()
	hub, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(request.Context(), "tcp", request.Host)
	if err != nil {
		_, _ = io.WriteString(vehicle, "HTTP/1.1 502 "+err.Error()+"\r\n\r\n") // which the server logs
		return
	}
	defer hub.Close()
	_, _ = io.WriteString(vehicle, "HTTP/1.1 200 OK\r\n\r\n") // a failure shows in the next read
	ctx, hangUp := context.WithCancel(request.Context())
	defer hangUp()
	go func() {
		_, _ = io.Copy(vehicle, hub)
		hangUp()
	}()
	go func() {
		u.send(ctx, hub, readChunks(ctx, vehicle))
		hangUp()
	}()
	<-ctx.Done()
}

type chunk struct {
	data []byte
	read time.Time
}

// readChunks reads ahead, so that one sync frees many chunks.
func readChunks(ctx context.Context, from io.Reader) <-chan chunk {
	chunks := make(chan chunk, heldChunks)
	go func() {
		defer close(chunks)
		for buffer := make([]byte, chunkBytes); ; {
			length, err := from.Read(buffer)
			if err != nil {
				return
			}
			select {
			case chunks <- chunk{bytes.Clone(buffer[:length]), time.Now()}:
			case <-ctx.Done():
				return
			}
		}
	}()
	return chunks
}

func (u uplink) send(ctx context.Context, hub net.Conn, chunks <-chan chunk) {
	began := time.Now()
	for next := range chunks {
		// A link that takes nothing must close, so that the server dials again.
		if u.syncer.await(ctx, next.read, time.Since(began) < handshakeFor) != nil ||
			hub.SetWriteDeadline(time.Now().Add(dialTimeout)) != nil {
			return
		}
		if _, err := hub.Write(next.data); err != nil {
			return
		}
	}
}
