package page

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"mime"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"roadstream/internal/support/output"
)

const (
	tokenVariable = "ROADSTREAM_TOKEN" //nolint:gosec // it is only the name
	cookieSeconds = 400 * 24 * 60 * 60 // the most that browsers allow
)

// tokenForm needs no escaping in an address or a cookie.
var tokenForm = regexp.MustCompile(`^[\w.~-]{16,}$`)

// loadToken returns the same token each time, so that an open page outlasts a restart.
func loadToken() (string, error) {
	if given := os.Getenv(tokenVariable); given != "" {
		if !tokenForm.MatchString(given) {
			return "", errors.New(tokenVariable + " must be 16 or more letters, digits, dots, hyphens or underscores")
		}
		return given, nil
	}
	token, err := storedToken()
	if err != nil {
		slog.Warn("the page's token cannot be kept, so its address will change at each start; "+tokenVariable+" gives a lasting one", "error", err)
		return rand.Text(), nil
	}
	return token, nil
}

func storedToken() (string, error) {
	state, err := output.StateFolder()
	if err != nil {
		return "", err
	}
	path := filepath.Join(state, "token")
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := makeToken(path); err != nil && !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
	text, err := os.ReadFile(path)
	token := strings.TrimSpace(string(text))
	if err == nil && !tokenForm.MatchString(token) {
		err = fmt.Errorf("%s holds no token; delete it", path)
	}
	return token, err
}

// makeToken links a whole file into place, so that two servers which start at once agree.
func makeToken(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "token") // which only its owner can read
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = fmt.Fprintln(draft, rand.Text())
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Link(draft.Name(), path)
}

// needToken takes the token from the address, a cookie or an Authorization header.
func (p *Page) needToken(next http.Handler) http.Handler {
	name := fmt.Sprint("roadstream-", p.address.(*net.TCPAddr).Port) // as all the ports of a host share its cookies
	isToken := func(given string) bool { return subtle.ConstantTimeCompare([]byte(given), []byte(p.token)) == 1 }
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		cookie, noCookie := r.Cookie(name)
		switch {
		case isToken(r.URL.Query().Get("token")):
			http.SetCookie(w, &http.Cookie{
				Name: name, Value: p.token, MaxAge: cookieSeconds, HttpOnly: true, SameSite: http.SameSiteLaxMode,
			})
		case noCookie == nil && isToken(cookie.Value):
		case isToken(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")):
		default:
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "Open the whole address that roadstream printed when it started. It ends in ?token= and a code.", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// guardWrites refuses a write from another site, and one that a plain form could send.
func guardWrites(next http.Handler) http.Handler {
	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
		if r.Method == http.MethodPost && kind != "application/json" {
			http.Error(w, "A POST needs Content-Type: application/json.", http.StatusUnsupportedMediaType)
			return
		}
		next.ServeHTTP(w, r)
	}))
}
