package sink

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"roadstream/event"
	"roadstream/internal/support/retryafter"
)

// Webhook says how long an HTTP or MQTT target is waited for, and how an HTTP request is signed.
type Webhook struct {
	Timeout time.Duration // for one request
	GiveUp  time.Duration // on one event; 0 is never
	Signer  *Signer       // nil leaves requests unsigned
}

// webhook posts each event.
type webhook struct {
	remote
	url    string
	client http.Client
}

func openWebhook(target string, options Options) (Target, error) {
	parsed, err := url.Parse(strings.ReplaceAll(target, sourceField, "source"))
	if err != nil || parsed.Hostname() == "" {
		return Target{}, &FormError{target}
	}
	// A redirected POST would become a GET, and the event would be lost.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client := http.Client{Timeout: options.Webhook.Timeout, CheckRedirect: stay}
	server := remote{Webhook: options.Webhook, kind: "webhook", host: parsed.Scheme + "://" + parsed.Host}
	return Target{Events: &webhook{server, target, client}}, nil
}

func (w *webhook) WriteEvent(ctx context.Context, e *event.Event) error {
	body, err := AppendJSON(nil, e)
	if err != nil {
		return err
	}
	return w.deliver(ctx, e, func() error { return w.post(ctx, e, body) })
}

func (w *webhook) post(ctx context.Context, e *event.Event, body []byte) error {
	// So escaped, a name is one value in a path or in a query.
	source := strings.NewReplacer("+", "%20", ".", "%2E").Replace(url.QueryEscape(e.Source))
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.ReplaceAll(w.url, sourceField, source), bytes.NewReader(body))
	if err != nil {
		return cmp.Or(errors.Unwrap(err), err)
	}
	id := fmt.Sprintf("%s-%d", url.QueryEscape(e.Run), e.Seq)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", id)
	if w.Signer != nil {
		w.Signer.sign(request.Header, id, body)
	}
	response, err := w.client.Do(request)
	if err != nil {
		return errors.Unwrap(err) // without the URL, which may hold a token
	}
	defer response.Body.Close()
	said, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // also so that the connection can be used again
	status := response.StatusCode
	if status/100 == 2 {
		return nil
	}
	temporary := status >= 500 || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests ||
		status == http.StatusConflict // the answer to a key whose first request is still in hand
	why := fmt.Errorf("it answered %d %s", status, http.StatusText(status))
	if words := withoutSecrets(string(said), request.URL); words != "" {
		why = fmt.Errorf("%w: %.300q", why, words)
	}
	return refusal{why, !temporary, slices.Contains(refusesTheBody, status), retryafter.Wait(response.Header)}
}

// refusesTheBody are the answers that blame an event. The others blame the URL, and so every event.
var refusesTheBody = []int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}

// withoutSecrets returns a server's words on one line. They may repeat a token from the request.
func withoutSecrets(said string, to *url.URL) string {
	const shortest = 6 // a part of a URL that is shorter is a plain word
	password, _ := to.User.Password()
	secrets := append(strings.Split(to.Path, "/"), password, to.User.Username())
	for _, values := range to.Query() {
		secrets = append(secrets, values...)
	}
	for _, secret := range secrets {
		if len(secret) >= shortest {
			said = strings.NewReplacer(secret, "…", url.QueryEscape(secret), "…").Replace(said)
		}
	}
	return strings.Join(strings.Fields(said), " ")
}

func (w *webhook) Close() error {
	w.client.CloseIdleConnections()
	return w.lacks()
}
