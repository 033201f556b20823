// Protocol 0.3 on a2a-go 0.3: JSON-RPC and gRPC. This SDK has no HTTP+JSON server.
package main

import (
	"context"
	"net/http"

	. "agents/agent"

	"github.com/a2aproject/a2a-go/a2a"
	"github.com/a2aproject/a2a-go/a2agrpc"
	"github.com/a2aproject/a2a-go/a2asrv"
	"github.com/a2aproject/a2a-go/a2asrv/eventqueue"
	"github.com/a2aproject/a2a-go/a2asrv/push"
	"google.golang.org/grpc"
)

var (
	endpoints = map[string]string{"jsonrpc": URL + "/", "grpc": GRPC.Addr().String()}
	raised    = map[string]error{"UnsupportedOperation": a2a.ErrUnsupportedOperation, "InvalidRequest": a2a.ErrInvalidRequest}
	// A file's fields, by their names in 1.0.
	fileFields = map[string]string{"raw": "bytes", "url": "uri", "filename": "name", "mediaType": "mimeType"}
)

func readParts(parts a2a.ContentParts) []Object {
	read := Convert[[]Object](parts)
	for _, part := range read {
		file, _ := part["file"].(Object)
		for name, old := range fileFields {
			if value, found := file[old]; found {
				part[name] = value
			}
		}
		delete(part, "file")
		delete(part, "kind")
	}
	return read
}

func writeParts(parts []Object) a2a.ContentParts {
	written := []Object{}
	for _, part := range parts {
		switch {
		case part["text"] != nil:
			written = append(written, Object{"kind": "text", "text": part["text"]})
		case part["data"] != nil:
			written = append(written, Object{"kind": "data", "data": part["data"]})
		default:
			file := Object{}
			for name, old := range fileFields {
				file[old] = part[name]
			}
			written = append(written, Object{"kind": "file", "file": file})
		}
	}
	return Convert[a2a.ContentParts](written)
}

func event(step Step, request *a2asrv.RequestContext) a2a.Event {
	switch {
	case step.Reply:
		reply := a2a.NewMessage(a2a.MessageRoleAgent, writeParts(step.Parts)...)
		reply.ContextID = request.ContextID
		return reply
	case step.State != "":
		var message *a2a.Message
		if step.Text != "" {
			message = a2a.NewMessageForTask(a2a.MessageRoleAgent, request, a2a.TextPart{Text: step.Text})
		}
		status := a2a.NewStatusUpdateEvent(request, a2a.TaskState(step.State), message)
		status.Final = step.State != "working"
		return status
	}
	chunk := a2a.NewArtifactUpdateEvent(request, "answer", writeParts(step.Parts)...)
	chunk.Append, chunk.LastChunk = step.Append, !step.More
	return chunk
}

type executor struct{}

func (executor) Execute(ctx context.Context, request *a2asrv.RequestContext, queue eventqueue.Queue) error {
	extensions, _ := a2asrv.ExtensionsFrom(ctx)
	turn := Turn{
		Parts:           readParts(request.Message.Parts),
		AnswersQuestion: request.StoredTask != nil,
		Extensions:      extensions.RequestedURIs(),
	}
	for step := range Act(ctx, turn) {
		if step.Raise != "" {
			return a2a.NewError(raised[step.Raise], "The agent raised this.")
		}
		if step.State == "working" && !turn.AnswersQuestion {
			if err := queue.Write(ctx, a2a.NewSubmittedTask(request, request.Message)); err != nil {
				return err
			}
		}
		if err := queue.Write(ctx, event(step, request)); err != nil {
			return err
		}
	}
	return nil
}

func (executor) Cancel(ctx context.Context, request *a2asrv.RequestContext, queue eventqueue.Queue) error {
	return queue.Write(ctx, event(Step{State: "canceled"}, request))
}

func card(changes Object) *a2a.AgentCard {
	return Convert[*a2a.AgentCard](Card(changes, Object{
		"protocolVersion":                   "0.3.0",
		"url":                               endpoints["jsonrpc"],
		"preferredTransport":                "JSONRPC",
		"additionalInterfaces":              []Object{{"transport": "GRPC", "url": endpoints["grpc"]}},
		"capabilities":                      Object{"streaming": true, "pushNotifications": true, "extensions": Extensions},
		"supportsAuthenticatedExtendedCard": true,
	}))
}

func main() {
	handler := a2asrv.NewHandler(
		executor{},
		a2asrv.WithPushNotifications(push.NewInMemoryStore(), push.NewHTTPPushSender(nil)),
		a2asrv.WithExtendedAgentCard(card(Extended)),
	)
	server := grpc.NewServer()
	a2agrpc.NewHandler(handler).RegisterWith(server)
	go server.Serve(GRPC)

	routes := http.NewServeMux()
	routes.Handle(a2asrv.WellKnownAgentCardPath, a2asrv.NewStaticAgentCardHandler(card(nil)))
	routes.Handle("/{$}", a2asrv.NewJSONRPCHandler(handler))
	Serve(routes, endpoints, nil)
}
