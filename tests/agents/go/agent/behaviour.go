// Package agent is what the Go test agents share, free of any SDK. tests/support/agents.py lists the behaviours.
package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Object is a JSON object. Parts are objects in A2A 1.0's spelling, and each agent translates them for its SDK.
type Object = map[string]any

// Turn is one message, as it reached the agent's own code.
type Turn struct {
	Parts           []Object
	AnswersQuestion bool
	Extensions      []string
	Tenant          string
}

// Step is one of: a bare reply, a status (State is set), an error (Raise is set) or a chunk of the artifact.
type Step struct {
	Parts        []Object
	Reply        bool
	State, Text  string
	Raise        string
	Append, More bool
}

// Act yields one reply, or the task's steps from "working" to the end of the turn.
func Act(ctx context.Context, turn Turn) iter.Seq[Step] {
	text := ""
	for _, part := range turn.Parts {
		words, _ := part["text"].(string)
		text += words
	}
	countRun(text)
	words := append(strings.Fields(text), "")
	return func(yield func(Step) bool) {
		switch {
		case turn.AnswersQuestion:
			words[0] = "forecast"
		case words[0] == "message":
			yield(Step{Parts: turn.Parts, Reply: true})
			return
		case words[0] == "raise":
			yield(Step{Raise: words[1]})
			return
		}
		if !yield(Step{State: "working"}) {
			return
		}
		end := Step{State: "completed"}
		chunk := func(part Object) bool { return yield(Step{Parts: []Object{part}}) }
		goesOn := true
		switch words[0] {
		case "stream":
			count := Must(strconv.Atoi(words[1]))
			for index := 0; index < count && goesOn; index++ {
				parts := []Object{{"text": fmt.Sprintf("%d ", index)}}
				goesOn = sleep(ctx, words[2]) && yield(Step{Parts: parts, Append: index > 0, More: index < count-1})
			}
		case "ask":
			end = Step{State: "input-required", Text: "Which city?"}
		case "forecast":
			goesOn = chunk(Object{"text": "Sunny in " + text})
		case "work":
			goesOn = sleep(ctx, words[1]) && chunk(Object{"text": "done"})
		case "hang":
			<-ctx.Done()
			goesOn = false
		case "fail":
			end = Step{State: "failed", Text: "The agent gave up."}
		case "file":
			raw := make([]byte, 256)
			for index := range raw {
				raw[index] = byte(index)
			}
			goesOn = chunk(Object{"raw": raw, "filename": "bytes.bin", "mediaType": "application/octet-stream"})
		case "inspect":
			extensions := append([]string{}, turn.Extensions...)
			slices.Sort(extensions)
			goesOn = chunk(Object{"data": Object{"parts": turn.Parts, "extensions": extensions, "tenant": turn.Tenant}})
		default:
			goesOn = yield(Step{Parts: turn.Parts})
		}
		if goesOn {
			yield(end)
		}
	}
}

// sleep returns false if the task was cancelled meanwhile.
func sleep(ctx context.Context, seconds string) bool {
	select {
	case <-time.After(Must(time.ParseDuration(seconds + "s"))):
		return true
	case <-ctx.Done():
		return false
	}
}

// Convert gives the value as another type with the same JSON.
func Convert[T any](value any) (converted T) {
	Must(0, json.Unmarshal(Must(json.Marshal(value)), &converted))
	return converted
}

func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
