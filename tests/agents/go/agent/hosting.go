package agent

import (
	"encoding/json"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
)

var (
	main, cardless, GRPC = listen(), listen(), listen()
	URL                  = "http://" + main.Addr().String()

	runs     = map[string]int{}
	runsLock sync.Mutex
)

func listen() net.Listener {
	return Must(net.Listen("tcp", "127.0.0.1:0"))
}

func countRun(text string) {
	runsLock.Lock()
	defer runsLock.Unlock()
	runs[text]++
}

// Card gives the fields that both versions spell alike, with the changes on top.
func Card(changes ...Object) Object {
	modes := []string{"text/plain", "application/json", "application/octet-stream"}
	card := Object{
		"name":               "Test agent",
		"description":        "Acts out the behaviour that a message's first word names. Grüße!",
		"version":            "1.0.0",
		"defaultInputModes":  modes,
		"defaultOutputModes": modes,
		"skills":             []Object{{"id": "echo", "name": "Echo", "description": "Sends the message back.", "tags": []string{"test"}}},
	}
	for _, change := range changes {
		maps.Copy(card, change)
	}
	return card
}

var (
	Extended   = Object{"name": "Test agent, extended"}
	Extensions = []Object{{"uri": "urn:test:one"}, {"uri": "urn:test:two"}}
)

// Serve serves the routes on free loopback ports until standard input closes.
func Serve(routes *http.ServeMux, endpoints map[string]string, keys Object) {
	routes.HandleFunc("/runs", func(w http.ResponseWriter, r *http.Request) {
		runsLock.Lock()
		defer runsLock.Unlock()
		json.NewEncoder(w).Encode(runs[r.URL.Query().Get("text")])
	})
	go http.Serve(main, routes)
	go http.Serve(cardless, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/.well-known/") {
			http.NotFound(w, r)
		} else {
			routes.ServeHTTP(w, r)
		}
	}))
	greeting := Object{"url": URL, "cardless_url": "http://" + cardless.Addr().String(), "endpoints": endpoints, "keys": keys}
	json.NewEncoder(os.Stdout).Encode(greeting)
	io.Copy(io.Discard, os.Stdin)
}
