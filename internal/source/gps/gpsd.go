package gps

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"strconv"
	"strings"
)

// watchNMEA has gpsd pass on a receiver's sentences. It makes them up for a receiver that has a binary protocol.
const watchNMEA = `?WATCH={"enable":true,"nmea":true};` + "\n"

func gpsdAt(address string) (func(context.Context) (connection, error), error) {
	errForm := errors.New("write gpsd's address as gpsd://HOST:PORT, such as gpsd://localhost:2947")
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" || strings.TrimSuffix(address, "/") != "gpsd://"+parsed.Host {
		return nil, errForm
	}
	port := cmp.Or(parsed.Port(), "2947")
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return nil, errForm
	}
	return func(ctx context.Context) (connection, error) {
		dialer := net.Dialer{Timeout: staleAfter}
		daemon, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(parsed.Hostname(), port))
		if err != nil {
			return nil, err
		}
		if _, err := io.WriteString(daemon, watchNMEA); err != nil {
			daemon.Close()
			return nil, err
		}
		return daemon, nil
	}, nil
}
