// Package tlsguard verifies the servers that FFmpeg reaches over TLS.
//
// FFmpeg's own check will not do: before version 8 it cannot be turned on for RTSP, a playlist does not pass it on to
// its segments, and it does not compare an IP address with the certificate. But FFmpeg makes every TLS connection
// through the proxy that http_proxy names. A Guard is that proxy, on loopback. It ends FFmpeg's TLS itself, and
// passes the bytes on only once it has verified the server.
package tlsguard

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"sync/atomic"
	"time"
)

// A Guard changes the process's environment, so there can be only one at a time.
type Guard struct {
	listener    net.Listener
	login       string // which only this process knows, so that no other can use the proxy
	trusted     []*x509.Certificate
	own         tls.Certificate
	environment map[string]string // as it was
	failure     atomic.Pointer[error]
}

// Start trusts the certificates in a PEM file, or the system's if the path is empty.
func Start(certificates string) (g *Guard, err error) {
	g = &Guard{environment: map[string]string{"http_proxy": os.Getenv("http_proxy"), "no_proxy": os.Getenv("no_proxy")}}
	if g.trusted, err = ReadCertificates(certificates); err != nil {
		return nil, err
	}
	if g.own, err = selfSigned(); err != nil {
		return nil, err
	}
	if g.listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return nil, err
	}
	_, _ = usersProxy("") // net/http reads the environment once, and must do so before it changes
	g.login = "ffmpeg:" + rand.Text()
	proxy := &http.Server{Handler: g, ReadHeaderTimeout: time.Minute}
	go func() { _ = proxy.Serve(g.listener) }() // it ends only when closed
	return g, errors.Join(os.Setenv("http_proxy", "http://"+g.login+"@"+g.listener.Addr().String()), os.Unsetenv("no_proxy"))
}

// Close puts the environment back. A nil Guard has nothing to do.
func (g *Guard) Close() {
	if g == nil {
		return
	}
	g.listener.Close()
	for name, value := range g.environment {
		_ = os.Setenv(name, value) // it came from there
	}
}

// Failure says why the last connection that failed did so, which FFmpeg cannot know. It is nil for a nil Guard.
func (g *Guard) Failure() error {
	if g == nil || g.failure.Load() == nil {
		return nil
	}
	return *g.failure.Load()
}

// ServeHTTP takes one connection of FFmpeg's, which logs in only once it is asked to.
func (g *Guard) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	wanted := "Basic " + base64.StdEncoding.EncodeToString([]byte(g.login))
	if subtle.ConstantTimeCompare([]byte(request.Header.Get("Proxy-Authorization")), []byte(wanted)) != 1 {
		w.Header().Set("Proxy-Authenticate", `Basic realm="roadstream"`)
		w.WriteHeader(http.StatusProxyAuthRequired)
		return
	}
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	server, err := g.connect(request)
	if err != nil {
		g.failure.Store(&err)
		_, _ = io.WriteString(client, "HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\n\r\n")
		return
	}
	defer server.Close()
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n") // if this fails, so does the copying
	ffmpeg := tls.Server(client, &tls.Config{Certificates: []tls.Certificate{g.own}, SessionTicketsDisabled: true})
	go func() {
		_, _ = io.Copy(server, ffmpeg)
		server.Close()
	}()
	if _, err := io.Copy(ffmpeg, server); err == nil { // otherwise FFmpeg must see that the stream was cut
		ffmpeg.Close()
	}
}

func (g *Guard) connect(request *http.Request) (net.Conn, error) {
	if request.Method != http.MethodConnect {
		return nil, errors.New("it leads to an address without TLS, which is refused")
	}
	plain, err := dial(request.URL.Host)
	if err != nil {
		return nil, err
	}
	server := tls.Client(plain, clientConfig(request.URL.Hostname(), g.trusted))
	if err := server.Handshake(); err != nil {
		plain.Close()
		return nil, err
	}
	return server, nil
}

func usersProxy(address string) (*url.URL, error) {
	return http.ProxyFromEnvironment(&http.Request{URL: &url.URL{Scheme: "http", Host: address}})
}

// dial goes through the user's own http_proxy, as FFmpeg would.
func dial(address string) (net.Conn, error) {
	proxy, err := usersProxy(address)
	if err != nil || proxy == nil || proxy.Scheme != "http" {
		return net.Dial("tcp", address)
	}
	if proxy.Port() == "" {
		return tunnel(proxy.Host+":80", proxy.User, address)
	}
	return tunnel(proxy.Host, proxy.User, address)
}

func tunnel(proxy string, user *url.Userinfo, address string) (net.Conn, error) {
	connection, err := net.Dial("tcp", proxy)
	if err != nil {
		return nil, err
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	// If this fails, so does the reading.
	_ = request.Write(connection)
	response, err := http.ReadResponse(bufio.NewReader(connection), request) //nolint:bodyclose // the body is the tunnel
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("the proxy answers %s", response.Status)
	}
	if err != nil {
		connection.Close()
		return nil, err
	}
	return connection, nil
}

func selfSigned() (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{NotBefore: time.Now(), NotAfter: time.Now().AddDate(10, 0, 0)}
	template.Subject.CommonName = "roadstream"
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}, err
}
