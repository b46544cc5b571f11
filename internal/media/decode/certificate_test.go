//go:build cgo

package decode

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/textproto"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// certify makes a certificate for an address. Without an authority, it is its own.
func certify(t *testing.T, ip string, authority *tls.Certificate) (_ tls.Certificate, file string) {
	t.Helper()
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{
		NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.ParseIP(ip)}, IsCA: authority == nil, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = ip
	if authority == nil {
		authority = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, authority.Leaf, key.Public(), authority.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	leaf, _ := x509.ParseCertificate(signed)
	file = write(t, t.TempDir(), "cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}))
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key, Leaf: leaf}, file
}

// serveTLS returns a host and port, and counts the requests that reach it.
func serveTLS(t *testing.T, certificate tls.Certificate, handle http.HandlerFunc) (string, *atomic.Int32) {
	requests := new(atomic.Int32)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handle(w, r)
	}))
	server.TLS, server.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{certificate}}, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), requests
}

func TestOnlyAVerifiedHTTPSServerIsAsked(t *testing.T) {
	t.Parallel()
	video := ffmpeg(t, "a.ts", pattern("rate=12")+"-frames 12")
	authority, authorityFile := certify(t, "192.0.2.1", nil)
	right, _ := certify(t, "127.0.0.1", &authority)
	misnamed, misnamedFile := certify(t, "192.0.2.2", &authority)
	serveVideo := func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "se/cret" {
			w.Header().Set("WWW-Authenticate", `Basic realm="camera"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.ServeFile(w, r, video)
	}
	other, asked := serveTLS(t, misnamed, serveVideo)
	camera, _ := serveTLS(t, right, func(w http.ResponseWriter, r *http.Request) {
		elsewhere := "https://me:se%2Fcret@" + r.URL.Query().Get("to") + "/a.ts"
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, elsewhere, http.StatusFound)
		case "/plain":
			http.Redirect(w, r, strings.Replace(elsewhere, "https", "http", 1), http.StatusFound)
		case "/list.m3u8":
			fmt.Fprintf(w, "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n%s\n#EXT-X-ENDLIST\n", elsewhere)
		default:
			serveVideo(w, r)
		}
	})
	options := func(url, file string) Options {
		o := small("https://me:se%2Fcret@"+url, 0)
		o.Certificates = file
		return o
	}
	for _, c := range []struct{ url, file, want string }{
		{camera + "/a.ts", "", "--camera-cert"},
		{other + "/a.ts", authorityFile, "valid for 192.0.2.2"},
		{camera + "/moved?to=" + other, authorityFile, "valid for 192.0.2.2"},
		{camera + "/list.m3u8?to=" + other, authorityFile, "valid for 192.0.2.2"},
		{camera + "/plain?to=" + other, authorityFile, "without TLS"},
	} {
		_, err := Open(t.Context(), options(c.url, c.file))
		wantError(t, err, c.want)
	}
	if asked.Load() > 0 {
		t.Errorf("the server that fails the check had %d requests", asked.Load())
	}
	for url, file := range map[string]string{camera + "/list.m3u8?to=" + camera: authorityFile, other + "/a.ts": misnamedFile} {
		if _, frames := whole(t, options(url, file)); len(frames) != 12 {
			t.Errorf("%s gives %d frames", url, len(frames))
		}
	}
	plain := httptest.NewServer(http.HandlerFunc(serveVideo)) // which may be read by a child that has had a guard
	defer plain.Close()
	whole(t, small("http://me:se%2Fcret@"+plain.Listener.Addr().String()+"/a.ts", 0))
}

func TestOnlyAVerifiedRTSPServerGetsThePassword(t *testing.T) {
	t.Parallel()
	own, ownFile := certify(t, "192.0.2.1", nil)
	_, otherFile := certify(t, "127.0.0.1", nil)
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{own}})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	var told atomic.Bool
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			for requests := textproto.NewReader(bufio.NewReader(client)); ; {
				_, _ = requests.ReadLine() // the header fails too
				header, err := requests.ReadMIMEHeader()
				if err != nil {
					break
				}
				told.CompareAndSwap(false, header.Get("Authorization") != "")
				fmt.Fprintf(client, "RTSP/1.0 401 Unauthorized\r\nCSeq: %s\r\nWWW-Authenticate: Basic realm=\"a\"\r\n\r\n", header.Get("CSeq"))
			}
			client.Close()
		}
	}()
	o := small("rtsps://me:secret@"+listener.Addr().String()+"/front", 0)
	for _, c := range []struct{ file, want string }{{"", "is refused"}, {otherFile, "is refused"}, {ownFile, "401"}} {
		o.Certificates = c.file
		_, err := Open(t.Context(), o)
		if wantError(t, err, c.want); told.Load() != (c.file == ownFile) {
			t.Errorf("trusting %q, the password was sent: %v", c.file, told.Load())
		}
	}
}
