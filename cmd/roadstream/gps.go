package main

import (
	"roadstream/ingest"
	"roadstream/internal/source/gps"
	"roadstream/internal/support/usage"
)

type gpsFlags struct {
	GPS     string `setting:"gps" name:"gps" placeholder:"ADDRESS" help:"Where live cameras get their position and speed: gpsd://HOST:PORT, or a serial device that speaks NMEA, such as /dev/ttyACM0."`
	GPSBaud int    `name:"gps-baud" default:"9600" help:"The baud rate of a serial --gps device."`
}

// receiver is nil without --gps.
func (f gpsFlags) receiver(options ingest.Options, sources []string) (*gps.Receiver, error) {
	if f.GPS == "" {
		return nil, nil
	}
	receiver, err := gps.NewReceiver(f.GPS, f.GPSBaud)
	if err != nil {
		return nil, usage.Errorf("--gps: %w", err)
	}
	if options.CountLive(sources) == 0 {
		return nil, usage.Errorf("--gps says where live cameras are now, and none is given; " +
			"a recording takes its positions from its own GPS, or from a track beside it")
	}
	return receiver, nil
}
