package page

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"roadstream/test/rig"
)

func TestEveryRouteNeedsTheTokenAndAWriteOurOwnPage(t *testing.T) {
	c := newCamera(t)
	ask := func(method, route string, headers ...string) *httptest.ResponseRecorder {
		request, answer := httptest.NewRequest(method, "http://localhost/"+route, strings.NewReader("{}")), httptest.NewRecorder()
		for i := 0; i < len(headers); i += 2 {
			request.Header.Set(headers[i], headers[i+1])
		}
		c.server.Handler.ServeHTTP(answer, request)
		return answer
	}
	set := ask("GET", "?token="+rig.Token).Header().Get("Set-Cookie")
	cookie, flags, _ := strings.Cut(set, ";")
	if !strings.Contains(flags, "HttpOnly; SameSite=Lax") {
		t.Errorf("the cookie is %s", set)
	}
	for _, route := range []string{"", "main.js", "news", "drives", "incidents", "inbox", "fleet"} {
		without, wrong := ask("GET", route).Code, ask("GET", route+"?token=wrong", "Cookie", cookie+"x").Code
		byCookie, byHeader := ask("GET", route, "Cookie", cookie).Code, ask("GET", route, "Authorization", "Bearer "+rig.Token).Code
		if got := [4]int{without, wrong, byCookie, byHeader}; got != [4]int{401, 401, 200, 200} {
			t.Errorf("/%s answers %v", route, got)
		}
	}
	const json = "application/json"
	for want, headers := range map[int][]string{
		http.StatusUnauthorized:         {"Content-Type", json},
		http.StatusUnsupportedMediaType: {"Cookie", cookie, "Content-Type", "text/plain"},
		http.StatusForbidden:            {"Cookie", cookie, "Content-Type", json, "Origin", "http://localhost:1"},
		http.StatusInternalServerError:  {"Cookie", cookie, "Content-Type", json, "Origin", "http://localhost"}, // as it has no file
	} {
		if got := ask("POST", "verdict", headers...); got.Code != want {
			t.Errorf("with %q, a write answers %d: %s", headers, got.Code, got.Body)
		}
	}
}

func TestTheTokenLastsAndOnlyItsOwnerCanReadIt(t *testing.T) {
	state := t.TempDir()
	t.Setenv("XDG_STATE_HOME", state)
	t.Setenv(tokenVariable, "")
	first, err := loadToken()
	second, again := loadToken()
	info, absent := os.Stat(filepath.Join(state, "roadstream", "token"))
	if rig.Must(t, err, again, absent); first != second || info.Mode().Perm() != 0o600 {
		t.Errorf("the tokens are %s and %s, in a file of mode %v", first, second, info.Mode())
	}
	t.Setenv(tokenVariable, "short")
	if _, err := loadToken(); err == nil {
		t.Error("a short token is taken")
	}
}
