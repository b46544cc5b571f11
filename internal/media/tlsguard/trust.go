package tlsguard

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"slices"

	"roadstream/internal/support/textfile"
)

// ReadCertificates returns those of a PEM file, or none if the path is empty.
func ReadCertificates(path string) (certificates []*x509.Certificate, err error) {
	if path == "" {
		return nil, nil
	}
	text, err := textfile.Read(path, 4<<20)
	if err != nil {
		return nil, err
	}
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		certificates = append(certificates, certificate)
	}
	if len(certificates) == 0 {
		return nil, fmt.Errorf("%s has no PEM certificate", path)
	}
	return certificates, nil
}

// clientConfig accepts a trusted certificate itself, whatever its names and dates, as cameras make their own with any.
// Another must be for the host, and come from a trusted authority, or from one of the system's if none is given.
func clientConfig(host string, trusted []*x509.Certificate) *tls.Config {
	verify := func(state tls.ConnectionState) error {
		own := state.PeerCertificates[0]
		if slices.ContainsFunc(trusted, own.Equal) {
			return nil
		}
		options := x509.VerifyOptions{DNSName: host, Intermediates: poolOf(state.PeerCertificates[1:])}
		if len(trusted) > 0 {
			options.Roots = poolOf(trusted)
		}
		if _, err := own.Verify(options); err != nil {
			return fmt.Errorf("its certificate is refused (%w); name the right one with --camera-cert", err)
		}
		return nil
	}
	// Many cameras have only RSA key exchange, which Go leaves out by default.
	suites := []uint16{tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384}
	for _, suite := range tls.CipherSuites() {
		suites = append(suites, suite.ID)
	}
	return &tls.Config{ServerName: host, CipherSuites: suites, InsecureSkipVerify: true, VerifyConnection: verify}
}

func poolOf(certificates []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool
}
