package sink

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"roadstream/event"
	"roadstream/internal/media/address"
	"roadstream/internal/support/usage"
)

const (
	typeField    = "{type}"
	defaultTopic = "road/events/" + sourceField + "/" + typeField
)

// mqttAddress is what an mqtt:// or mqtts:// URL says.
type mqttAddress struct {
	server   string // HOST:PORT
	shown    string
	user     *url.Userinfo
	topic    string
	clientID string      // empty for a random one
	tls      *tls.Config // nil for mqtt://
}

func parseMQTT(target string) (a mqttAddress, err error) {
	parsed, err := url.Parse(target)
	// An @ after the host may be the end of a password that has a slash in it.
	if err != nil || parsed.Hostname() == "" || strings.Contains(target, "#") || strings.Count(target, "@") > 0 && parsed.User == nil {
		return a, usage.Errorf("cannot publish to %s: write mqtt or mqtts://USER:PASSWORD@HOST/TOPIC, "+
			"and percent-encode any of / ? # %% in a password", address.Redact(target))
	}
	a.shown, a.user, a.topic = parsed.Scheme+"://"+parsed.Host, parsed.User, cmp.Or(strings.TrimPrefix(parsed.Path, "/"), defaultTopic)
	if fixed := strings.NewReplacer(sourceField, "", typeField, "").Replace(a.topic); a.topic[0] == '$' || strings.ContainsAny(fixed, "+#{}") ||
		!utf8.ValidString(fixed) || strings.ContainsFunc(fixed, isBarredFromTopics) {
		return a, usage.Errorf("cannot publish to %s: a topic has no +, # or control character, does not begin with $, "+
			"and has no braces but %s and %s", a.shown, sourceField, typeField)
	}
	query, err := url.ParseQuery(parsed.RawQuery)
	a.clientID = query.Get("client_id")
	query.Del("client_id")
	port := "1883"
	switch {
	case err != nil:
		err = errQuery
	case len(a.clientID) > math.MaxUint16 || !utf8.ValidString(a.clientID) || strings.ContainsFunc(a.clientID, isBarredFromTopics):
		err = errors.New("its client_id must be plain text")
	case parsed.Scheme == "mqtts":
		port = "8883"
		a.tls, err = tlsOf(query)
	case len(query) > 0:
		err = errQuery
	}
	if err != nil {
		return a, usage.Errorf("cannot publish to %s: %w", a.shown, err)
	}
	a.server = net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), port))
	return a, nil
}

var errQuery = errors.New("its query may have only client_id=ID, and with mqtts:// also ca=FILE, and cert=FILE with key=FILE")

func tlsOf(files url.Values) (*tls.Config, error) {
	authorities, certificate, key := files.Get("ca"), files.Get("cert"), files.Get("key")
	for _, known := range []string{"ca", "cert", "key"} {
		files.Del(known)
	}
	if len(files) > 0 || key != "" && certificate == "" {
		return nil, errQuery
	}
	config := &tls.Config{}
	if authorities != "" {
		pem, err := os.ReadFile(authorities)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s has no certificate in PEM", authorities)
		}
	}
	if certificate != "" {
		pair, err := tls.LoadX509KeyPair(certificate, cmp.Or(key, certificate))
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func (a mqttAddress) topicOf(e *event.Event) string {
	return strings.NewReplacer(sourceField, topicLevel(e.Source), typeField, topicLevel(string(e.Type))).Replace(a.topic)
}

// topicLevel percent-encodes what would make a name anything but one level of a topic.
func topicLevel(name string) string {
	var level strings.Builder
	for len(name) > 0 {
		r, size := utf8.DecodeRuneInString(name)
		if strings.ContainsRune("%/+#$\uFFFD", r) || isBarredFromTopics(r) {
			for _, b := range []byte(name[:size]) {
				fmt.Fprintf(&level, "%%%02X", b)
			}
		} else {
			level.WriteRune(r)
		}
		name = name[size:]
	}
	return level.String()
}

// isBarredFromTopics reports whether a broker may hang up over a character (MQTT 5, section 1.5.4).
func isBarredFromTopics(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Noncharacter_Code_Point, r)
}
