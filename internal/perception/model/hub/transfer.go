package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"roadstream/internal/support/retryafter"
)

// maxFailures is how many requests in a row may bring nothing new.
const maxFailures = 6

// transfer copies a file from the hub, with as many requests as that takes.
type transfer struct {
	file     File
	options  Options
	to       io.Writer
	received int64
	reached  atomic.Bool // a machine with no network should fail at once
}

// statusError is an answer that is not the file.
type statusError struct {
	host   string
	status int
	wait   time.Duration
}

func (r statusError) Error() string {
	text := fmt.Sprintf("%s answered %d %s", r.host, r.status, http.StatusText(r.status))
	if r.status == http.StatusUnauthorized || r.status == http.StatusTooManyRequests {
		text += " (check or set HF_TOKEN)"
	}
	return text
}

func (r statusError) temporary() bool {
	return r.status >= 500 || r.status == http.StatusRequestTimeout || r.status == http.StatusTooManyRequests
}

func (t *transfer) run(ctx context.Context) error {
	for failures := 1; ; failures++ {
		before := t.received
		err := t.attempt(ctx)
		if t.received > before {
			failures = 1
		}
		refused, answered := errors.AsType[statusError](err)
		_, onDisk := errors.AsType[*os.PathError](err)
		if err == nil || ctx.Err() != nil || onDisk || !t.reached.Load() ||
			answered && !refused.temporary() || failures == maxFailures {
			return err
		}
		wait := max(t.options.Pause<<(failures-1), refused.wait)
		_, _ = fmt.Fprintf(t.options.Progress, "downloading %s: %v; trying again in %v\n",
			t.file, err, wait.Round(time.Millisecond))
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
	}
}

func (t *transfer) attempt(ctx context.Context) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(t.options.Stall, func() { cancel(fmt.Errorf("no data for %v", t.options.Stall)) })
	defer stall.Stop()
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}()
	response, err := t.get(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	body := io.TeeReader(response.Body, onWrite(func() { stall.Reset(t.options.Stall) }))
	if response.StatusCode == http.StatusOK { // a mirror may ignore Range
		if _, err := io.CopyN(io.Discard, body, t.received); err != nil {
			return err
		}
	}
	// One byte too many spoils the digest, so that an endless source fails too.
	copied, err := io.Copy(t.to, io.LimitReader(body, t.file.Size+1-t.received))
	t.received += copied
	switch {
	case t.received >= t.file.Size:
		return nil
	case err == nil && response.ContentLength < 0: // without a length, a dropped connection looks like the end
		return io.ErrUnexpectedEOF
	}
	return err
}

func (t *transfer) get(ctx context.Context) (*http.Response, error) {
	ctx = httptrace.WithClientTrace(ctx,
		&httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { t.reached.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, t.file.url(), nil)
	if err != nil {
		return nil, errors.New("HF_ENDPOINT is not a URL")
	}
	if token := strings.TrimSpace(os.Getenv("HF_TOKEN")); token != "" && request.URL.User == nil {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	if t.received > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", t.received))
	}
	response, err := (&http.Client{CheckRedirect: keepTokenHome}).Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // without the address, which may hold credentials or a redirect's signature
	}
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusPartialContent {
		_ = response.Body.Close()
		return nil, statusError{request.URL.Host, response.StatusCode, retryafter.Wait(response.Header)}
	}
	return response, nil
}

// keepTokenHome is stricter than net/http, which passes the header on to subdomains, other ports and plain HTTP.
func keepTokenHome(request *http.Request, earlier []*http.Request) error {
	if len(earlier) >= 10 {
		return errors.New("too many redirects")
	}
	if origin(request.URL) != origin(earlier[0].URL) {
		request.Header.Del("Authorization")
	}
	return nil
}

func origin(address *url.URL) string { return address.Scheme + "://" + address.Host }

type onWrite func()

func (f onWrite) Write(data []byte) (int, error) {
	f()
	return len(data), nil
}
