package guard

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"

	"roadstream/test/rig"
)

func as(login, url string) string { return strings.Replace(url, "://", "://"+login+"@", 1) }

func TestPassword(t *testing.T) {
	t.Setenv("ROADSTREAM_PASSWORD", secret)
	broker, url := rig.Broker(t, "--user", "rig", "--sync", "always", "--keep-for", "1h", "--log-level", "debug")
	broker.Says("the streams are set up")
	replay(t, rig.Dump(t, 20, 2, "v"), "--nats", as("rig:"+secret, url), "--log-level", "debug")
	for _, wrong := range []string{url, as("rig:shut-sesame", url), as(secret, url)} {
		fails(t, "Authorization Violation; check", "tube", "--nats", wrong)
	}
	for _, unescaped := range []string{"rig:sesame/x", "sesame/x", "sesame#x", "rig:sesame%", "sesame,x", "rig:sesame x"} {
		fails(t, "percent-encode", "tube", "--nats", as(unescaped, url))
	}
	discreet(t, broker)
	// The broker logs this name, and must not take it for word of a full disk.
	fails(t, "Authorization Violation", "tube", "--nats", as("no%20space%20left:x", url))
	rig.Start(t, "tube", "--nats", as("rig:"+secret, url)).Says("tube is ready")
}

func TestToken(t *testing.T) {
	config := rig.File(t, "nats.conf", "authorization {token: "+secret+"}\r\n")
	_, url := rig.Broker(t, "--config", config)
	replay(t, rig.Dump(t, 20, 2, "v"), "--nats", as(secret, url))
	fails(t, "Authorization Violation", "sink", "--nats", as("shut-sesame", url))
	second := []string{"broker", "--listen", "127.0.0.1:0", "--state", t.TempDir(), "--config", config}
	fails(t, "--user has no place", append(second, "--user", "u", "--password", secret)...)
}

// The guard trusts no name but "localhost". This one is loopback all the same, so no port faces outwards.
func TestOpenBrokerNeedsInsecure(t *testing.T) {
	arguments := []string{"broker", "--listen", "LOCALHOST:0", "--state", t.TempDir()}
	fails(t, "without authentication", arguments...)
	rig.Start(t, append(arguments, "--insecure")...).Says("broker is ready")
}

// certificate returns a self-signed certificate for loopback, and its key.
func certificate(t *testing.T) (certFile, keyFile string) {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	rig.Must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	rig.Must(t, err, keyErr)
	return rig.File(t, "cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}))),
		rig.File(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
}

func TestTLS(t *testing.T) {
	cert, key := certificate(t)
	stranger, _ := certificate(t)
	broker, url := rig.Broker(t, "--tls-cert", cert, "--tls-key", key, "--keep-for", "1h")
	broker.Says("the streams are set up")
	replay(t, rig.Dump(t, 20, 2, "v"), "--nats", url, "--nats-ca", cert)
	fails(t, "--nats-ca", "tube", "--nats", url)
	fails(t, "--nats-ca", "tube", "--nats", url, "--nats-ca", stranger)
	fails(t, "no such file", "tube", "--nats", url, "--nats-ca", cert+".missing")

	_, plain := rig.Broker(t)
	fails(t, "secure connection not available", "tube", "--nats", plain, "--nats-ca", cert)
}

func TestClientCertificates(t *testing.T) {
	cert, key := certificate(t)
	clientCert, clientKey := certificate(t)
	strangerCert, strangerKey := certificate(t)
	_, url := rig.Broker(t, "--config", rig.File(t, "nats.conf",
		fmt.Sprintf("tls {cert_file: %q, key_file: %q, ca_file: %q, verify: true, timeout: 60}", cert, key, clientCert)))
	replay(t, rig.Dump(t, 20, 2, "v"), "--nats", url, "--nats-ca", cert, "--nats-cert", clientCert, "--nats-key", clientKey)
	fails(t, "--nats-cert", "tube", "--nats", url, "--nats-ca", cert)
	fails(t, "--nats-cert", "tube", "--nats", url, "--nats-ca", cert, "--nats-cert", strangerCert, "--nats-key", strangerKey)
}

func keyPair(t *testing.T, kind nkeys.PrefixByte) (pair nkeys.KeyPair, public string) {
	t.Helper()
	pair, err := nkeys.CreatePair(kind)
	rig.Must(t, err)
	public, err = pair.PublicKey()
	rig.Must(t, err)
	return pair, public
}

func sign(t *testing.T, claims jwt.Claims, by nkeys.KeyPair) string {
	t.Helper()
	token, err := claims.Encode(by)
	rig.Must(t, err)
	return token
}

func credsFile(t *testing.T, account nkeys.KeyPair) string {
	t.Helper()
	user, id := keyPair(t, nkeys.PrefixByteUser)
	seed, err := user.Seed()
	creds, formatErr := jwt.FormatUserConfig(sign(t, jwt.NewUserClaims(id), account), seed)
	rig.Must(t, err, formatErr)
	return rig.File(t, "user.creds", string(creds))
}

func TestOperatorMode(t *testing.T) {
	operator, operatorID := keyPair(t, nkeys.PrefixByteOperator)
	account, accountID := keyPair(t, nkeys.PrefixByteAccount)
	system, systemID := keyPair(t, nkeys.PrefixByteAccount)
	claims := jwt.NewAccountClaims(accountID)
	claims.Limits.JetStreamLimits = jwt.JetStreamLimits{MemoryStorage: -1, DiskStorage: -1, Streams: -1, Consumer: -1}
	_, url := rig.Broker(t, "--config", rig.File(t, "nats.conf", fmt.Sprintf(
		"operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload {%s: %q, %s: %q}",
		sign(t, jwt.NewOperatorClaims(operatorID), operator), systemID,
		accountID, sign(t, claims, operator), systemID, sign(t, jwt.NewAccountClaims(systemID), operator))))

	replay(t, rig.Dump(t, 20, 2, "v"), "--nats", url, "--nats-creds", credsFile(t, account))
	stranger, _ := keyPair(t, nkeys.PrefixByteAccount)
	fails(t, "--nats-creds", "tube", "--nats", url)
	fails(t, "--nats-creds", "tube", "--nats", url, "--nats-creds", credsFile(t, stranger))
	fails(t, "cannot connect", "tube", "--nats", url, "--nats-creds", rig.File(t, "user.creds", secret))
	fails(t, "no such file", "tube", "--nats", url, "--nats-creds", t.TempDir()+"/missing")
	fails(t, "JetStream", "tube", "--nats", url, "--nats-creds", credsFile(t, system))
}
