package rig

import "strings"

// Token is the page's in all that runs under [Main], so that no test leaves one in the user's home.
const Token = "a-token-for-the-tests"

// Route returns the address of a route, which may have a query, given the address that a page has printed.
func Route(page, route string) string {
	root, token, _ := strings.Cut(page, "?")
	if strings.Contains(route, "?") {
		return root + route + "&" + token
	}
	return root + route + "?" + token
}
