package flink

import "testing"

// Cancelling itself is tested against Flink, in tests/flink.
func TestLocate(t *testing.T) {
	for master, want := range map[string]restAPI{
		"manager:9000":         "http://manager:9000",
		"manager":              "http://manager:8081",
		"https://manager:443/": "https://manager:443",
		"localhost:9000":       "http://server:9000",
		"[::1]:9000":           "http://server:9000",
		"[auto]":               "",
		"":                     "",
	} {
		if got, err := locate(master, "server:8099"); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q, error %v; want %q", master, got, err, want)
		}
	}
}
