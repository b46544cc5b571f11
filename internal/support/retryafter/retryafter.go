// Package retryafter reads how long an HTTP server asks to be left alone.
package retryafter

import (
	"net/http"
	"strconv"
	"time"
)

const longest = 10 * time.Minute

// Wait returns what Retry-After says, in seconds or as a date, up to ten minutes. It is 0 if that says nothing.
func Wait(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, _ := strconv.ParseUint(value, 10, 32); seconds > 0 { // too large a number gives the largest
		return min(time.Duration(seconds)*time.Second, longest)
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(header.Get("Date")) // the server's clock may not agree with ours
	if err != nil {
		now = time.Now()
	}
	return min(max(until.Sub(now), 0), longest)
}
