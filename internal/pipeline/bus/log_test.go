package bus_test

import (
	"fmt"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"roadstream/internal/pipeline/broker"
	"roadstream/internal/pipeline/bus"
)

func TestChainsThatCrossKeepEachSourceWholeAndInOrder(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	server, err := broker.Start(broker.Options{State: t.TempDir()})
	must(err)
	defer server.Stop()
	b, err := bus.Connect(t.Context(), bus.Options{InProcess: server})
	must(err)
	defer b.Close()
	entries := func(source string, from, to uint64) (all []bus.Entry) {
		for n := from; n <= to; n++ {
			all = append(all, bus.Entry{Subject: "road.events." + source + ".frame", Run: source, Number: n, Message: fmt.Append(nil, source, " ", n)})
		}
		return all
	}

	const count = 1000
	replaced, err := b.OpenLog(t.Context(), bus.Events, "a")
	must(err)
	var writers errgroup.Group
	for _, source := range []string{"a", "b", "c"} {
		writers.Go(func() error {
			log, err := b.OpenLog(t.Context(), bus.Events, source)
			for clip := range slices.Chunk(entries(source, 1, count), 10) {
				if err == nil {
					log.ForgetCrowding() // so that it always tries a chain
					err = log.Append(t.Context(), clip...)
				}
			}
			return err
		})
	}
	must(writers.Wait())
	if replaced.Append(t.Context(), entries("a", count+1, count+5)...) == nil {
		t.Error("a writer that was replaced could append")
	}

	stream, err := b.JetStream().Stream(t.Context(), bus.Events.String())
	must(err)
	last := map[string]int{}
	for position := range stream.CachedInfo().State.LastSeq {
		message, err := stream.GetMsg(t.Context(), position+1)
		must(err)
		source := string(message.Data[:1])
		if last[source]++; string(message.Data) != fmt.Sprint(source, " ", last[source]) {
			t.Fatalf("got %s in place of number %d", message.Data, last[source])
		}
	}
	if last["a"] != count || last["b"] != count || last["c"] != count {
		t.Errorf("got %v", last)
	}
}
