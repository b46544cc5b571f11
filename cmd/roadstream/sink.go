package main

import (
	"cmp"
	"context"
	"os"
	"regexp"
	"slices"
	"time"

	"roadstream/event"
	"roadstream/internal/pipeline"
	"roadstream/internal/pipeline/bus"
	"roadstream/internal/review/page"
	"roadstream/internal/support/output"
	"roadstream/internal/support/usage"
	"roadstream/sink"
)

type sinkCommand struct {
	sinkFlags
	Name      string   `placeholder:"NAME" help:"Tells apart sinks that write to the same path on different machines, and lets standard output resume."`
	Gather    []string `placeholder:"DOMAIN" help:"On a fleet's hub: have the broker copy these vehicles' events from now on. It remembers them."`
	natsFlags `group:"nats"`
}

var domainName = regexp.MustCompile(`^[^\s.*>]+$`)

func (c *sinkCommand) Run(ctx context.Context, console *console) (err error) {
	for _, domain := range c.Gather {
		if !domainName.MatchString(domain) {
			return usage.Errorf("--gather %q: a JetStream domain is one word, without dots or wildcards", domain)
		}
	}
	targets, err := c.targets(ctx, console, c.Name, false, false)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, sink.CloseAll(targets)) }() // an output that failed fails again as it closes
	if err := sink.Claim(targets, nil); err != nil {
		return err
	}
	live, err := c.page(ctx)
	if err != nil {
		return err
	}
	if live != nil {
		targets = append(targets, sink.Target{Events: live})
	}
	return c.serve(ctx, "sink", func(b *bus.Bus) error {
		if len(c.Gather) > 0 {
			err := b.Retry(ctx, "gather the vehicles' events", func(ctx context.Context) error { return b.Gather(ctx, c.Gather) })
			if err != nil && ctx.Err() == nil {
				return err
			}
		}
		return pipeline.Sinks(ctx, b, targets)
	})
}

type sinkFlags struct {
	Out  []string `sep:"none" placeholder:"TARGET" help:"Where events go; may be repeated: - or FILE.jsonl, FILE.msgpack, FILE.sqlite, an HTTP URL, mqtt://HOST/TOPIC, or FILE.txt for the detector's raw scores. {source} gives each source its own file. By default, readable lines."`
	Only []string `sep:"none" placeholder:"FILTER" help:"Give the --out before it only some events: incidents, severity=LEAST, type=TYPE, source=NAME, agent=LABEL, action=LABEL or location=LABEL. May be repeated."`

	RotateSize  byteSize      `least:"1kB" zero:"" placeholder:"SIZE" help:"Write files of events as numbered segments of at most this size, such as 100MB."`
	RotateEvery time.Duration `placeholder:"DURATION" help:"Begin a new segment when one is this old, such as 1h."`
	RotateKeep  int           `placeholder:"N" help:"Delete all but the newest N segments of each file."`

	WebhookTimeout    time.Duration  `default:"10s" help:"How long a webhook or an MQTT broker may take to answer."`
	WebhookGiveUp     *time.Duration `placeholder:"DURATION" help:"Stop trying a webhook or an MQTT broker after this long; 0 is never. By default, 1m for run on files, and otherwise never."`
	WebhookSecretFile string         `placeholder:"FILE" help:"Sign requests as Standard Webhooks specifies, with the secret in this file. ROADSTREAM_WEBHOOK_SECRET may hold the secret instead."`

	Serve string `placeholder:"ADDR" help:"Serve the live page here, such as :8080, which is on loopback."`

	configuredOnly [][]string     // for each target, if they are from --config
	filters        []event.Filter // for each target
}

func (f sinkFlags) rotation() (rotation sink.Rotation, err error) {
	rotates := f.RotateSize != 0 || f.RotateEvery != 0
	switch {
	case f.RotateEvery != 0 && f.RotateEvery < time.Second:
		err = usage.Errorf("--rotate-every must be 1s or more, not %s", f.RotateEvery)
	case f.RotateKeep < 0:
		err = usage.Errorf("--rotate-keep must be 1 or more, not %d", f.RotateKeep)
	case f.RotateKeep > 0 && !rotates:
		err = usage.Errorf("--rotate-keep needs --rotate-size or --rotate-every")
	case rotates && !slices.ContainsFunc(f.Out, sink.Rotates):
		err = usage.Errorf("only files rotate: give --out FILE.jsonl or FILE.msgpack")
	}
	return sink.Rotation{Size: int64(f.RotateSize), Every: f.RotateEvery, Keep: f.RotateKeep}, err
}

func (f sinkFlags) webhook(replay bool) (sink.Webhook, error) {
	webhook := sink.Webhook{Timeout: f.WebhookTimeout}
	if f.WebhookGiveUp != nil {
		webhook.GiveUp = *f.WebhookGiveUp
	} else if replay { // which should end
		webhook.GiveUp = time.Minute
	}
	if webhook.Timeout <= 0 || webhook.GiveUp < 0 {
		return webhook, usage.Errorf("--webhook-timeout must be over 0, and --webhook-give-up 0 or more")
	}
	var err error
	webhook.Signer, err = f.signer()
	return webhook, err
}

func (f sinkFlags) targets(ctx context.Context, console *console, prefix string, replay, replace bool) ([]sink.Target, error) {
	rotation, err := f.rotation()
	if err != nil {
		return nil, err
	}
	webhook, err := f.webhook(replay)
	if err != nil {
		return nil, err
	}
	return sink.OpenAll(f.Out, prefix, sink.Options{Replace: replace, Rotation: rotation, Webhook: webhook, Stdout: output.Interruptible(ctx, console.Above(os.Stdout))}, f.filters...)
}

// page returns nil without --serve.
func (f sinkFlags) page(ctx context.Context) (*page.Page, error) {
	if f.Serve == "" {
		return nil, nil
	}
	rotation, _ := f.rotation() // targets checks it
	return page.Serve(ctx, f.Serve, sink.FileForVerdicts(f.Out, rotation))
}
