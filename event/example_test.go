package event_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/nats-io/nats.go"

	"roadstream/event"
)

func ExampleSubscribe() {
	conn, err := nats.Connect(exampleBroker(), nats.MaxReconnects(-1))
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()
	subscription := event.Subscription{Filter: event.Filter{Agents: []string{"Ped"}}, FromStart: true, Durable: "warnings"}
	for e, err := range event.Subscribe(context.Background(), conn, subscription) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(e.Source, e.Type, e.Object.Tube)
		if e.Type == event.End {
			break // the next subscription called "warnings" carries on from here
		}
	}
	// Output:
	// front start 2
	// front end 2
}

const recorded = `{"v":1,"type":"start","source":"front","run":"r","seq":1,"object":{"tube":1,"agent":"Car"}}
{"v":1,"type":"start","source":"front","run":"r","seq":2,"object":{"tube":2,"agent":"Ped","actions":["Xing"],"locations":["VehLane"]}}
{"v":1,"type":"end","source":"front","run":"r","seq":3,"object":{"tube":2,"agent":"Ped","actions":["Xing"],"locations":["Pav"]}}`

func ExampleFilter() {
	inOurLane := event.Filter{Agents: []string{"Ped"}, Actions: []string{"Xing"}, Locations: []string{"VehLane"}}
	for e, err := range event.Read(strings.NewReader(recorded)) {
		if err != nil {
			log.Fatal(err)
		}
		if e = inOurLane.Apply(e); e != nil {
			fmt.Println(e.Type, e.Object.Tube)
		}
	}
	// Output: start 2
}
