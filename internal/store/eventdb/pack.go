package eventdb

import (
	"bytes"
	"cmp"
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"modernc.org/sqlite"

	"roadstream/event"
)

// An event's JSON is packed to about a fifth of its size, in a way that plain SQL can undo with hex() and replace().
//
// Its header is left out, since the row's columns repeat it. The rest is written in hexadecimal: a digit stands for
// itself, and each of the phrases has a code that begins with a letter. An event that cannot be written so, such as
// one with a rule's name or a detail, is stored as plain JSON.

// phrases is a part of version 3, and never changes. The view positions relies on the codes of the first nine.
var phrases = []string{
	`,0.`, `.`,

	`,"position":{"lat":`, `,"lon":`, `,"speed":`, `,"heading":`, `}`, `-`, `,"time":`,
	`"`, `]`, `":0.`, `,"`, `,"box":[0.`, `],"score":0.`, `,"agent":"`, `","actions":["`, `","actions":[],"locations":[`,
	`"],"locations":[`, `],"distance":`, `,"ttc":`, `,"miss":`, `,"approximate":true,"scores":{"`, `],"scores":{"`,
	`},"flipped":[],"broke":[]},{"tube":`, `},"flipped":[],"broke":[]}`, "Car", "Ped", "Stop", "MovAway", "Lane", "TL",

	`,`, `":`, `,"box":[`, `],"score":`, `,"scores":{"`, `,"objects":[`, `{"tube":`, `,"object":{"tube":`,
	`],"ego":{"action":"AV-`, `","score":`, `,"acceleration":`, `,"jolt":`, `,"locked":true`, `,"previous":{"agent":"`,
	`,"first_frame":`, `},"flipped":[`, `],"broke":[`, "not ", " ",
	"Cyc", "Mobike", "MedVeh", "LarVeh", "Bus", "EmVeh", "Oth", "Red", "Amber", "Green", "Mov", "Tow", "Brake", "Incat",
	"HazLit", "Tur", "Lft", "Rht", "Ovtak", "Wait2X", "Xing", "Fm", "PushObj", "VehLane", "Outgo", "Incom", "Pav", "Jun",
	"xing", "parking",
}

// code returns A, B, C0 to E9, or F00 to F99. No phrase has one of the longer codes in it, or ends in a part of one.
func code(phrase int) string {
	switch {
	case phrase < 2:
		return string(rune('A' + phrase))
	case phrase < 32:
		return fmt.Sprintf("%c%d", 'C'+(phrase-2)/10, (phrase-2)%10)
	}
	return fmt.Sprintf("F%02d", phrase-32)
}

const padding = "F" // fills the last byte; no code ends in it

// escapes are those that encoding/json makes in a printable name.
var escapes = []string{`\`, `\\`, `"`, `\"`, `&`, `\u0026`, `<`, `\u003c`, `>`, `\u003e`}

var (
	escaper          = strings.NewReplacer(escapes...)
	encoder, decoder = replacers()
)

func replacers() (encoder, decoder *strings.Replacer) {
	var encoding, decoding []string
	longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
	for _, phrase := range slices.SortedStableFunc(slices.Values(phrases), longestFirst) {
		code := code(slices.Index(phrases, phrase))
		encoding, decoding = append(encoding, phrase, code), append(decoding, code, phrase)
	}
	return strings.NewReplacer(encoding...), strings.NewReplacer(decoding...)
}

func header(kind, source, run string, seq, frame any) string {
	return fmt.Sprintf(`{"v":1,"type":"%s","source":"%s","run":"%s","seq":%d,"frame":%d,"offset":`,
		kind, escaper.Replace(source), run, seq, frame)
}

// pack returns an event's JSON as bytes if it can be packed, and otherwise as it is.
func pack(e *event.Event, whole string) any {
	rest, found := strings.CutPrefix(whole, header(string(e.Type), e.Source, e.Run, e.Seq, e.Frame))
	digits := encoder.Replace(rest)
	packed, err := hex.DecodeString(digits + padding[:len(digits)%2])
	if !found || err != nil || unpack(packed) != rest {
		return whole
	}
	return packed
}

// blank is more zeros than any number has. It shows damage, which could otherwise pass for digits.
var blank = make([]byte, 12)

// unpack returns what follows the header, or nothing if that is damaged.
func unpack(packed []byte) string {
	if bytes.Contains(packed, blank) {
		return ""
	}
	return decoder.Replace(strings.TrimRight(fmt.Sprintf("%X", packed), padding))
}

// unpackingColumns adds json to event_rows. It takes several steps, as SQLite before 3.46 parses few nested calls.
func unpackingColumns() (script string) {
	const callsEachStep = 20
	column := func(name, value string) string {
		script += fmt.Sprintf("ALTER TABLE event_rows ADD COLUMN %s AS (%s);\n", name, value)
		return name
	}
	replace := func(text, old, new string) string { return fmt.Sprintf("replace(%s, '%s', '%s')", text, old, new) }

	// A and B come first, since phrases have those letters. Then the rare phrases, while the text is still short.
	text := "rtrim(hex(packed), '" + padding + "')"
	text = replace(replace(text, code(0), phrases[0]), code(1), phrases[1])
	for i := len(phrases) - 1; i >= 2; i-- {
		if text = replace(text, code(i), phrases[i]); i%callsEachStep == 0 {
			text = column(fmt.Sprint("unpacking_", i), text)
		}
	}
	text = column("unpacked", text)
	source := "source"
	for escape := range slices.Chunk(escapes, 2) {
		source = replace(source, escape[0], escape[1])
	}
	column("json", `iif(typeof(packed) = 'blob', '{"v":1,"type":"' || type || '","source":"' || `+source+
		` || '","run":"' || run || '","seq":' || seq || ',"frame":' || frame || ',"offset":' || `+text+`, packed)`)
	return script
}

// quickEvents hides the view events from one connection, behind one that unpacks in a single pass.
const quickEvents = `CREATE TEMP VIEW events AS SELECT id, run, seq, source, type, frame, seconds, time, tube,
	iif(typeof(packed) = 'blob', roadstream_unpack(packed, type, source, run, seq, frame), packed) AS json
	FROM event_rows`

func init() {
	sqlite.MustRegisterDeterministicScalarFunction("roadstream_unpack", 6,
		func(_ *sqlite.FunctionContext, row []driver.Value) (driver.Value, error) {
			packed, _ := row[0].([]byte)
			text := func(column int) string { value, _ := row[column].(string); return value }
			return header(text(1), text(2), text(3), row[4], row[5]) + unpack(packed), nil
		})
}
