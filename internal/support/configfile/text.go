package configfile

import (
	"net/url"
	"os"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	reference = regexp.MustCompile(`\$\$|\$\{(?:([A-Za-z_]\w*)\})?`)
	// These match what is before and after a part of a URL's user name or password.
	beforeUserInfo = regexp.MustCompile(`://[^/?#@]*$`)
	afterUserInfo  = regexp.MustCompile(`^[^/?#]*@`)
)

// Text returns a single value with each ${NAME} replaced from the environment, and what was put in for each.
// That happens after parsing, so a variable cannot add to the file. In a URL's user name or password it is
// percent-encoded, so it cannot change the host either.
func (v Value) Text() (text string, variables map[string]string, err error) {
	switch tag := v.node.Tag; {
	case v.node.Kind != yaml.ScalarNode:
		return "", nil, v.Errorf("%s must be a single value; put it in quotes if it has brackets, or a colon and a space", v.key)
	case tag == "!!null":
		return "", nil, v.Errorf("%s has no value", v.key)
	case !strings.HasPrefix(tag, "!!"):
		return "", nil, v.Errorf("%s begins with !, so put it in quotes", v.key)
	}
	written, done := v.node.Value, 0
	variables = map[string]string{}
	for _, at := range reference.FindAllStringSubmatchIndex(written, -1) {
		value := "$"
		if written[at[0]:at[1]] != "$$" {
			if at[2] < 0 {
				return "", nil, v.Errorf("write a variable as ${NAME}, and a dollar sign as $$")
			}
			name := written[at[2]:at[3]]
			if value = os.Getenv(name); value == "" {
				return "", nil, v.Errorf("the environment variable %s is not set, or is empty", name)
			}
			if beforeUserInfo.MatchString(written[:at[0]]) && afterUserInfo.MatchString(written[at[1]:]) {
				value = strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
			}
			variables[name] = value
		}
		text, done = text+written[done:at[0]]+value, at[1]
	}
	return text + written[done:], variables, nil
}
