package sink

import (
	"bufio"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"roadstream/internal/support/textfile"
)

const secretPrefix = "whsec_"

const (
	minSecretBytes  = 24 // as the specification asks
	maxSecretsBytes = 4096
)

var errSecret = errors.New("a secret is " + secretPrefix + " followed by base64; make one with: echo " + secretPrefix + "$(openssl rand -base64 32)")

// Signer signs requests as Standard Webhooks specifies (standardwebhooks.com).
type Signer struct{ keys [][]byte }

// ReadSigner reads one secret, or several while they are being changed. Its errors show nothing of them.
func ReadSigner(secrets io.Reader) (*Signer, error) {
	text, err := io.ReadAll(io.LimitReader(textfile.AsUTF8(bufio.NewReader(secrets)), maxSecretsBytes+1))
	if err != nil {
		return nil, err
	}
	var s Signer
	for secret := range strings.FieldsSeq(string(text)) {
		key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimPrefix(secret, secretPrefix), "="))
		// Without its prefix, a second word may be the rest of a secret that an editor has wrapped.
		if err != nil || len(key) == 0 || len(s.keys) > 0 && !strings.HasPrefix(secret, secretPrefix) {
			return nil, errSecret
		}
		if len(key) < minSecretBytes {
			slog.Warn(fmt.Sprintf("a webhook secret has fewer than %d bytes, and so may be guessed", minSecretBytes))
		}
		s.keys = append(s.keys, key)
	}
	if len(s.keys) == 0 || len(text) > maxSecretsBytes {
		return nil, errSecret
	}
	return &s, nil
}

// sign gives each attempt its own time, by which a receiver refuses a replay.
func (s *Signer) sign(header http.Header, id string, body []byte) {
	id = strings.ReplaceAll(id, ".", "%2E") // a dot parts what is signed
	now := strconv.FormatInt(time.Now().Unix(), 10)
	var signatures []string
	for _, key := range s.keys {
		mac := hmac.New(sha256.New, key)
		fmt.Fprintf(mac, "%s.%s.%s", id, now, body)
		signatures = append(signatures, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	}
	header.Set("Webhook-Id", id)
	header.Set("Webhook-Timestamp", now)
	header.Set("Webhook-Signature", strings.Join(signatures, " "))
}
