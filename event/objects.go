package event

import (
	"errors"
	"slices"

	"roadstream/internal/support/pack"
)

// Objects are nearly all of a stream's bytes, so they are packed and unpacked without reflection.

func appendObject(to []byte, o *Object) []byte {
	keys := 9
	for _, optional := range []float64{o.Distance, o.TTC} {
		if optional != 0 {
			keys++
		}
	}
	to = pack.AppendMap(pack.AppendText(pack.AppendMap(to, keys), "scores"), len(o.Scores))
	labels := make([]string, 0, 16) // on the stack
	for label := range o.Scores {
		labels = append(labels, label)
	}
	slices.Sort(labels)
	for _, label := range labels {
		to = pack.AppendFloat(pack.AppendText(to, label), o.Scores[label])
	}
	to = pack.AppendInt(pack.AppendText(to, "tube"), o.Tube)
	to = pack.AppendList(pack.AppendText(to, "box"), len(o.Box))
	for _, corner := range o.Box {
		to = pack.AppendFloat(to, corner)
	}
	to = pack.AppendFloat(pack.AppendText(to, "score"), o.Score)
	to = pack.AppendText(pack.AppendText(to, "agent"), o.Agent)
	to = pack.AppendTexts(pack.AppendText(to, "actions"), o.Actions)
	to = pack.AppendTexts(pack.AppendText(to, "locations"), o.Locations)
	if o.Distance != 0 {
		to = pack.AppendFloat(pack.AppendText(to, "distance"), o.Distance)
	}
	if o.TTC != 0 {
		to = pack.AppendFloat(pack.AppendText(to, "ttc"), o.TTC)
	}
	to = pack.AppendTexts(pack.AppendText(to, "flipped"), o.Flipped)
	return pack.AppendTexts(pack.AppendText(to, "broke"), o.Broke)
}

// takeObjects returns a frame's objects, and a message of its other keys. It leaves whole, for the
// library, any message that is not as Marshal writes it.
func takeObjects(message []byte) (rest []byte, objects []Object) {
	r := objectReader{Reader: pack.Reader{Data: message}}
	keys := r.Map()
	if keys == 0 || string(r.Text()) != "objects" {
		return message, nil
	}
	r.whole, objects = string(message), make([]Object, r.List())
	for i := range objects {
		r.object(&objects[i])
	}
	if r.Err != nil {
		return message, nil
	}
	return append(pack.AppendMap(nil, keys-1), message[r.At:]...), objects
}

type objectReader struct {
	pack.Reader
	whole string   // the message, of which every string is a part
	spare []string // from which lists are cut
}

func (r *objectReader) text() string {
	size := len(r.Text())
	return r.whole[r.At-size : r.At]
}

func (r *objectReader) texts() []string {
	count := r.List()
	if count >= len(r.spare) {
		r.spare = make([]string, count+64)
	}
	texts := r.spare[:count:count]
	r.spare = r.spare[count:]
	for i := range texts {
		texts[i] = r.text()
	}
	return texts
}

func (r *objectReader) object(o *Object) {
	for range r.Map() {
		switch r.text() {
		case "scores":
			count := r.Map()
			o.Scores = make(map[string]float64, count)
			for range count {
				label := r.text()
				o.Scores[label] = r.Float()
			}
		case "tube":
			o.Tube = r.Whole()
		case "box":
			if r.List() != len(o.Box) {
				r.Err = errBox
			}
			o.Box = [4]float64{r.Float(), r.Float(), r.Float(), r.Float()}
		case "score":
			o.Score = r.Float()
		case "agent":
			o.Agent = r.text()
		case "actions":
			o.Actions = r.texts()
		case "locations":
			o.Locations = r.texts()
		case "distance":
			o.Distance = r.Float()
		case "ttc":
			o.TTC = r.Float()
		case "flipped":
			o.Flipped = r.texts()
		case "broke":
			o.Broke = r.texts()
		default:
			r.Skip()
		}
	}
}

var errBox = errors.New("a box does not have four numbers")
