package main

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"strings"

	"roadstream/internal/support/usage"
	"roadstream/sink"
)

// secretVariable has no flag, since other users can read a command line.
const secretVariable = "ROADSTREAM_WEBHOOK_SECRET"

// signer returns nil if there is no secret.
func (f sinkFlags) signer() (*sink.Signer, error) {
	from := secretVariable
	secret, isSet := os.LookupEnv(secretVariable)
	switch {
	case f.WebhookSecretFile != "" && secret != "":
		return nil, usage.Errorf("give %s or --webhook-secret-file, not both", secretVariable)
	case f.WebhookSecretFile != "":
		content, err := os.ReadFile(f.WebhookSecretFile)
		if pathErr, failed := errors.AsType[*fs.PathError](err); failed { // the name may be a secret, given by mistake
			return nil, usage.Errorf("cannot read the file that --webhook-secret-file names: %w", pathErr.Err)
		}
		from, secret = f.WebhookSecretFile, string(content)
	case secret == "":
		if isSet {
			slog.Warn(secretVariable + " is empty, so webhooks are not signed")
		}
		return nil, nil
	}
	signer, err := sink.ReadSigner(strings.NewReader(secret))
	if err != nil {
		return nil, usage.Errorf("%s: %w", from, err)
	}
	return signer, nil
}
