package bus

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"roadstream/internal/support/wait"
)

// Dial waits for the broker and returns a bare connection that reconnects for ever.
func Dial(ctx context.Context, opts Options, more ...nats.Option) (*nats.Conn, error) {
	address, err := withoutCredentials(opts.URL)
	if err != nil {
		return nil, err
	}
	options := append(opts.natsOptions(), more...)
	for warned := (time.Time{}); ; {
		conn, err := nats.Connect(opts.URL, options...)
		if err == nil {
			return conn, nil
		}
		if !mayPass(err) {
			return nil, fmt.Errorf("cannot connect to %s: %w%s", address, err, hint(err))
		}
		if time.Since(warned) > warnEvery {
			warned = time.Now()
			slog.Warn("waiting for the broker", "url", address, "error", err)
		}
		if err := wait.For(ctx, reconnectEvery); err != nil {
			return nil, err
		}
	}
}

func (o Options) natsOptions() []nats.Option {
	options := []nats.Option{
		nats.Name(o.Name),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(reconnectEvery),
		nats.ReconnectJitter(reconnectEvery/2, reconnectEvery/2),
		nats.IgnoreAuthErrorAbort(),
		nats.PingInterval(10 * time.Second),
		nats.NoCallbacksAfterClientClose(),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if !errors.Is(err, nats.ErrSlowConsumer) { // a reader notices what it lacks, and fetches that again
				slog.Warn("broker", "error", err)
			}
		}),
		nats.InProcessServer(o.InProcess),
		nats.UserInfo(o.User, o.Password),
	}
	if o.Creds != "" {
		options = append(options, nats.UserCredentials(o.Creds))
	}
	if o.CA != "" {
		options = append(options, nats.RootCAs(o.CA))
	}
	if o.Cert != "" {
		options = append(options, nats.ClientCert(o.Cert, o.Key))
	}
	return options
}

// errBadURL quotes nothing, since there is no telling which part of a bad URL is the secret.
var errBadURL = errors.New("the broker's URL is not like nats://127.0.0.1:4222 or nats://USER:PASSWORD@HOST:4222; " +
	"in a password or token, percent-encode any of , / ? # % and spaces")

// withoutCredentials returns a list of URLs fit for a log. It refuses one in which a piece of a
// secret would be taken for a host, and so be looked up and quoted in errors.
func withoutCredentials(list string) (string, error) {
	var addresses []string
	for i, address := range strings.Split(list, ",") {
		address = strings.TrimSpace(address)
		if address == "" {
			continue
		}
		if !strings.Contains(address, "://") {
			if i > 0 && strings.Contains(address, "@") {
				return "", errBadURL
			}
			address = "nats://" + address
		}
		parsed, err := url.Parse(address)
		if err != nil || parsed.Host == "" || strings.Contains(parsed.Path+parsed.RawQuery+parsed.Fragment, "@") {
			return "", errBadURL
		}
		addresses = append(addresses, parsed.Scheme+"://"+parsed.Host)
	}
	return strings.Join(addresses, ","), nil
}

// mayPass tells a broker that is down or starting from one that turns us away.
func mayPass(err error) bool {
	return errors.Is(err, nats.ErrNoServers) || errors.Is(err, io.EOF) || errors.Is(err, nats.ErrTimeout) ||
		errors.As(err, new(*net.OpError)) && !isAlert(err)
}

func isAlert(err error) bool {
	var network *net.OpError
	return errors.As(err, &network) && network.Op == "remote error"
}

func hint(err error) string {
	switch {
	case errors.Is(err, nats.ErrAuthorization):
		return "; check the USER:PASSWORD@ or TOKEN@ in the URL, or --nats-creds"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return "; check the host's name, and that --nats-ca signed the broker's certificate"
	case isAlert(err):
		return "; check --nats-cert and --nats-key"
	}
	return ""
}
