package rules_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"roadstream/rules"
)

func parse(t *testing.T, text string) *rules.Rules {
	t.Helper()
	r, err := rules.Parse(strings.NewReader(text))
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return r
}

func readable(r *rules.Rules) string {
	var text strings.Builder
	for _, clause := range r.Clauses() {
		text.WriteString(clause.String() + "\n")
	}
	return text.String()
}

const meaning = "Car not IncatLft Bus\nnot xing not parking\n"

var spellings = []string{
	meaning,
	"\"\"\"\nSome words.\n\"\"\"\n# More.\nCar not IncatLeft Bus Car # and more\nnot XingLoc not Parking\n",
	"\"\"\"Some words.\"\"\"\n" + meaning,
	"c words\np cnf 41 2\n2 -19 7 0\nc words\n-39 -41 0\n",
	"2 -19 7 0\n-39 -41 0\n",
	"c\np wcnf 41 9 4398046511104\n4398046511104 2 -19 7 0\n4398046511104 -39 -41 0\n",
	"0.0 1 :- 18 n6\n0.0 n38:-40\n",
	"y_1 or not y_18 or y_6\nnot y_38 or not y_40\n",
}

func TestEverySyntaxHoweverSaved(t *testing.T) {
	for _, text := range spellings {
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		for _, saved := range []string{
			text, utf16, "\ufeff" + text, strings.TrimSpace(text),
			strings.ReplaceAll(text, "\n", "\r\n"),
			strings.ReplaceAll(text, "\n", " \n\n\t"),
			strings.ReplaceAll(text, " ", " \t"),
		} {
			if got := readable(parse(t, saved)); got != meaning {
				t.Errorf("%q read as %q", saved, got)
			}
		}
	}
}

func TestParseErrors(t *testing.T) {
	for _, test := range []struct{ text, want string }{
		{"", "no requirements"},
		{"# nothing\n", "no requirements"},
		{"Ped\n\nPed Tram", `line 3: unknown label "Tram"`},
		{"ped", "did you mean Ped?"},
		{"Ped not", `line 1: misplaced "not"`},
		{"not not Ped", `misplaced "not"`},
		{"y_0 or", `misplaced "or"`},
		{"y_1024", `"1024" is not a label number`},
		{"Ped\n1 2 0", `line 2: unknown label "1"`},
		{"Ped\rCar\r", "line 1: lines end in a bare carriage return"},
		{"Ped\n\"\"\"\nCar", `line 2: """ is never closed`},
		{"p cnf 41", "line 1: the header must be"},
		{"p wcnf 41 2", "line 1: the header must be"},
		{"p cnf 1025 1", "limit of 1024"},
		{"p cnf 41 1\n1 42 0", `line 2: "42" is not a variable from 1 to 41`},
		{"p cnf 41 1\n1 -2", "line 2: a DIMACS clause must be one line that ends in 0"},
		{"p cnf 41 2\n1 0 2 0", `line 2: "0" is not a variable`},
		{"p cnf 41 1\n0", "line 2: a requirement without labels"},
		{"p wcnf 41 1 10\n9 1 0", "line 2: weight 9 makes a soft clause"},
		{"p wcnf 41 1 10\n10", "line 2: a DIMACS clause"},
		{"0.0 1 :- 2\n1 :- 2", `line 2: expected "0.0 HEAD :- BODY"`},
		{"0.0 1 :- -2", `"-2" is not a label number`},
		{strings.Repeat("Ped\n", rules.MaxClauses+1), "line 100001: more than the limit"},
		{"Ped\n" + strings.Repeat("Ped ", 1<<19), "line 2: longer than"},
	} {
		if _, err := rules.Parse(strings.NewReader(test.text)); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.40q: got %v, want %s", test.text, err, test.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range spellings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r, err := rules.Parse(strings.NewReader(text))
		if err != nil {
			if strings.ContainsAny(err.Error(), "\r\n") {
				t.Errorf("the error is not one line: %q", err)
			}
			return
		}
		if again := parse(t, readable(r)); again.Digest() != r.Digest() {
			t.Errorf("%q came back as %q", readable(r), readable(again))
		}
	})
}
