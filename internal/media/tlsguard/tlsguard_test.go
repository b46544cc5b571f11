package tlsguard

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

func TestItServesNobodyWhoLacksItsLogin(t *testing.T) {
	camera := httptest.NewTLSServer(http.NotFoundHandler())
	defer camera.Close()
	g, err := Start("")
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	stranger := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: g.listener.Addr().String()})}}
	response, err := stranger.Get(camera.URL)
	if err == nil {
		response.Body.Close()
	}
	if err == nil || !strings.Contains(err.Error(), "Proxy Authentication Required") || g.Failure() != nil {
		t.Errorf("got %v, and the camera's failure is %v", err, g.Failure())
	}
}
