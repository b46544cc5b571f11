package interchange

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"roadstream/event"
	"roadstream/internal/support/output"
)

// CSVHeader names the columns of Rows.
const CSVHeader = "source,run,seq,type,frame,offset,time,tube,agent,actions,locations,x1,y1,x2,y2,score,distance,ttc,flipped," +
	"ego,lat,lon,speed,heading,rule,first_frame,state,lost,detail," +
	"severity,miss,approximate,ego_speed,acceleration,jolt,locked,fov,fov_basis,traffic,traffic_basis\n"

// Rows returns a row for each of an event's agents, or one row if it has none. What is not known is nil.
func Rows(e *event.Event) (rows [][]any) {
	var when, ego any
	if e.Time != 0 {
		when = time.UnixMicro(e.Time).UTC().Format("2006-01-02T15:04:05.000000-07:00")
	}
	car, camera := make([]any, 4), make([]any, 4)
	if own := e.Ego; own != nil {
		ego, car = own.Action, []any{unlessZero(own.Speed), unlessZero(own.Acceleration), unlessZero(own.Jolt), nil}
	}
	if e.Type == event.Frame {
		car[3] = e.Locked
	}
	if c := e.Calibration; c != nil {
		camera = []any{c.FOV, string(c.FOVBasis), c.Traffic, string(c.TrafficBasis)}
	}
	severity := e.Severity
	if e.Type.OfIncident() {
		severity = cmp.Or(severity, event.Low)
	}
	place := make([]any, 4)
	if p := e.Position; p != nil {
		place = []any{p.Lat, p.Lon, p.Speed, p.Heading}
	}
	objects := e.Objects
	if e.Object != nil {
		objects = []event.Object{*e.Object}
	}
	for i := range max(len(objects), 1) {
		agent := make([]any, 12)
		var miss, approximate any
		if i < len(objects) {
			o := objects[i]
			agent = []any{
				o.Tube, o.Agent, strings.Join(o.Actions, " "), strings.Join(o.Locations, " "),
				o.Box[0], o.Box[1], o.Box[2], o.Box[3],
				o.Score, unlessZero(o.Distance), unlessZero(o.TTC), strings.Join(o.Flipped, " "),
			}
			if miss = unlessZero(o.Miss); o.Distance > 0 {
				approximate = o.Approximate
			}
		}
		rows = append(rows, slices.Concat([]any{e.Source, e.Run, e.Seq, string(e.Type), e.Frame, e.Offset, when},
			agent, []any{ego}, place,
			[]any{unlessZero(e.Rule), unlessZero(e.FirstFrame), unlessZero(string(e.State)),
				unlessZero(e.Lost), unlessZero(e.Detail), unlessZero(string(severity)), miss, approximate},
			car, camera))
	}
	return rows
}

func unlessZero[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

// AppendCSV appends an event's Rows.
func AppendCSV(record []byte, e *event.Event) ([]byte, error) {
	var table [][]string
	for _, row := range Rows(e) {
		cells := make([]string, len(row))
		for i, cell := range row {
			switch value := cell.(type) {
			case nil:
			case string:
				cells[i] = output.CSVText(value)
			case float64:
				cells[i] = strconv.FormatFloat(value, 'f', -1, 64)
			default:
				cells[i] = fmt.Sprint(value)
			}
		}
		table = append(table, cells)
	}
	buffer := bytes.NewBuffer(record)
	err := csv.NewWriter(buffer).WriteAll(table)
	return buffer.Bytes(), err
}
