// Protocol 1.0 on a2a-go 2.x: JSON-RPC, HTTP+JSON and gRPC.
package main

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"iter"
	"net/http"
	"strings"

	. "agents/agent"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acrypto"
	a2agrpc "github.com/a2aproject/a2a-go/v2/a2agrpc/v1"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/a2aproject/a2a-go/v2/a2asrv/push"
	"github.com/a2aproject/a2a-go/v2/a2asrv/taskstore"
	"google.golang.org/grpc"
)

var (
	endpoints = map[string]string{"jsonrpc": URL + "/", "rest": URL + "/rest", "grpc": GRPC.Addr().String()}
	bindings  = [][2]string{{"jsonrpc", "JSONRPC"}, {"rest", "HTTP+JSON"}, {"grpc", "GRPC"}}
	raised    = map[string]error{"UnsupportedOperation": a2a.ErrUnsupportedOperation, "InvalidRequest": a2a.ErrInvalidRequest}
	key       = Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	secured   = Object{
		"securitySchemes":      Object{"key": Object{"apiKeySecurityScheme": Object{"location": "header", "name": "X-Agent-Key"}}},
		"securityRequirements": []Object{{"schemes": Object{"key": Object{}}}},
	}
)

func execute(ctx context.Context, request *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		extensions, _ := a2asrv.ExtensionsFrom(ctx)
		turn := Turn{
			Parts:           Convert[[]Object](request.Message.Parts),
			AnswersQuestion: request.StoredTask != nil,
			Extensions:      extensions.RequestedURIs(),
			Tenant:          request.Tenant,
		}
		for step := range Act(ctx, turn) {
			if step.State == "working" && !turn.AnswersQuestion && !yield(a2a.NewSubmittedTask(request, request.Message), nil) {
				return
			}
			if !yield(event(step, request)) {
				return
			}
		}
	}
}

func event(step Step, request *a2asrv.ExecutorContext) (a2a.Event, error) {
	parts := Convert[[]*a2a.Part](step.Parts)
	switch {
	case step.Raise != "":
		return nil, a2a.NewError(raised[step.Raise], "The agent raised this.")
	case step.Reply:
		reply := a2a.NewMessage(a2a.MessageRoleAgent, parts...)
		reply.ContextID = request.ContextID
		return reply, nil
	case step.State != "":
		var message *a2a.Message
		if step.Text != "" {
			message = a2a.NewMessageForTask(a2a.MessageRoleAgent, request, a2a.NewTextPart(step.Text))
		}
		state := "TASK_STATE_" + strings.ToUpper(strings.ReplaceAll(step.State, "-", "_"))
		return a2a.NewStatusUpdateEvent(request, Convert[a2a.TaskState](state), message), nil
	}
	chunk := a2a.NewArtifactUpdateEvent(request, "answer", parts...)
	chunk.Append, chunk.LastChunk = step.Append, !step.More
	return chunk, nil
}

func signedCard(tenant string, changes Object) *a2a.AgentCard {
	var interfaces []Object
	for _, names := range bindings {
		interfaces = append(interfaces, Object{"url": endpoints[names[0]], "protocolBinding": names[1], "protocolVersion": "1.0", "tenant": tenant})
	}
	capabilities := Object{"streaming": true, "pushNotifications": true, "extendedAgentCard": true, "extensions": Extensions}
	card := Convert[*a2a.AgentCard](Card(Object{"supportedInterfaces": interfaces, "capabilities": capabilities}, changes))
	signer := Must(a2acrypto.NewSigner(a2acrypto.SignerConfig{PrivateKey: key, KeyID: "test", Algorithm: "ES256"}))
	card.Signatures = append(card.Signatures, *Must(signer.Sign(context.Background(), Must(json.Marshal(card)))))
	return card
}

func publicKeys() Object {
	point, encode := Must(key.PublicKey.Bytes()), base64.RawURLEncoding.EncodeToString
	return Object{"keys": []Object{{"kty": "EC", "crv": "P-256", "kid": "test", "x": encode(point[1:33]), "y": encode(point[33:])}}}
}

func main() {
	// The SDK's store lists tasks only for a caller who has a name.
	everyone := func(context.Context) (string, error) { return "test", nil }
	handler := a2asrv.NewHandler(
		a2asrv.AgentExecutorFunc(execute),
		a2asrv.WithTaskStore(taskstore.NewInMemory(&taskstore.InMemoryStoreConfig{Authenticator: everyone})),
		a2asrv.WithPushNotifications(push.NewInMemoryStore(), push.NewHTTPPushSender(&push.HTTPSenderConfig{AllowPrivateNetworks: true})),
		a2asrv.WithExtendedAgentCard(signedCard("", Extended)),
	)
	server := grpc.NewServer()
	a2agrpc.NewHandler(handler).RegisterWith(server)
	go server.Serve(GRPC)

	routes := http.NewServeMux()
	routes.Handle(a2asrv.WellKnownAgentCardPath, a2asrv.NewStaticAgentCardHandler(signedCard("", nil)))
	routes.Handle("/acme"+a2asrv.WellKnownAgentCardPath, a2asrv.NewStaticAgentCardHandler(signedCard("acme", nil)))
	routes.Handle("/secured"+a2asrv.WellKnownAgentCardPath, a2asrv.NewStaticAgentCardHandler(signedCard("", secured)))
	routes.Handle("/{$}", a2asrv.NewJSONRPCHandler(handler))
	routes.Handle("/rest/", http.StripPrefix("/rest", a2asrv.NewRESTHandler(handler)))
	routes.Handle("/rest/acme/", a2asrv.NewTenantRESTHandler("/rest/{*}", handler))
	Serve(routes, endpoints, publicKeys())
}
