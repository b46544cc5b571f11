package rules_test

import (
	"fmt"
	"strings"

	"roadstream/rules"
)

func ExampleRules_Broken() {
	var labels rules.Set
	for _, name := range []string{"Ped", "Red", "Pav", "PushObj"} {
		label, _ := rules.Index(name)
		labels = labels.With(label)
	}
	for _, clause := range rules.Default().Broken(labels) {
		fmt.Println(clause)
	}
	// Output:
	// not Red TL OthTL
	// not Ped not Red
}

func ExampleParse() {
	r, err := rules.Parse(strings.NewReader("p cnf 41 1\n1 -29 0\n"))
	if err != nil {
		panic(err)
	}
	fmt.Println(r.Clauses()[0])
	// Output: Ped not PushObj
}
