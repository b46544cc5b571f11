// This subscriber prints each pedestrian who appears. NATS_URL names the broker.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/nats-io/nats.go"

	"roadstream/event"
)

func main() {
	conn, err := nats.Connect(os.Getenv("NATS_URL"), nats.MaxReconnects(-1))
	if err != nil {
		log.Fatal(err)
	}
	pedestrians := event.Filter{Types: []event.Type{event.Start}, Agents: []string{"Ped"}}
	for e, err := range event.Subscribe(context.Background(), conn, event.Subscription{Filter: pedestrians, FromStart: true}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(e.Source, e.Frame, e.Object.Tube, e.Object.Actions)
	}
}
