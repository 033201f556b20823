package agent;

import io.a2a.server.ExtendedAgentCard;
import io.a2a.server.PublicAgentCard;
import io.a2a.spec.AgentCard;
import io.a2a.util.Utils;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.QuarkusApplication;
import io.quarkus.runtime.annotations.QuarkusMain;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServer;
import io.vertx.core.json.JsonObject;
import io.vertx.ext.web.Router;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Inject;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Collections;
import java.util.Map;

/** Protocol 0.3 on a2a-java's Quarkus servers: JSON-RPC and HTTP+JSON, until standard input closes. */
@QuarkusMain
public class Main implements QuarkusApplication {
    private static final String CARD = """
        {
          "name": "%s",
          "description": "Acts out the behaviour that a message's first word names. Grüße!",
          "version": "1.0.0",
          "protocolVersion": "0.3.0",
          "url": "http://%2$s/",
          "preferredTransport": "JSONRPC",
          "additionalInterfaces": [
            {"transport": "JSONRPC", "url": "http://%2$s/"},
            {"transport": "HTTP+JSON", "url": "http://%2$s"}
          ],
          "capabilities": {
            "streaming": true,
            "pushNotifications": true,
            "extensions": [{"uri": "urn:test:one"}, {"uri": "urn:test:two"}]
          },
          "supportsAuthenticatedExtendedCard": true,
          "defaultInputModes": ["text/plain", "application/json", "application/octet-stream"],
          "defaultOutputModes": ["text/plain", "application/json", "application/octet-stream"],
          "skills": [{"id": "echo", "name": "Echo", "description": "Sends the message back.", "tags": ["test"]}]
        }""";

    @Inject Vertx vertx;
    @Inject Router router;

    public static void main(String[] arguments) throws IOException {
        // The card is made before the server listens, so the port must be known by then.
        try (var free = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
            System.setProperty("quarkus.http.port", String.valueOf(free.getLocalPort()));
        }
        Quarkus.run(Main.class, arguments);
    }

    @Override
    public int run(String... arguments) throws Exception {
        router.get("/runs").order(-1).handler(route ->
            route.end(String.valueOf(Collections.frequency(Behaviour.RUNS, route.request().getParam("text")))));
        String url = "http://" + address();
        System.out.println(new JsonObject()
            .put("url", url)
            .put("cardless_url", "http://127.0.0.1:" + serveWithoutCard().actualPort())
            .put("endpoints", Map.of("jsonrpc", url + "/", "rest", url))
            .putNull("keys"));
        System.in.readAllBytes();
        return 0;
    }

    private HttpServer serveWithoutCard() {
        return vertx.createHttpServer().requestHandler(request -> {
            if (request.path().contains("/.well-known/")) {
                request.response().setStatusCode(404).end();
            } else {
                router.handle(request);
            }
        }).listen(0, "127.0.0.1").toCompletionStage().toCompletableFuture().join();
    }

    private static String address() {
        return "127.0.0.1:" + System.getProperty("quarkus.http.port");
    }

    @Produces
    @PublicAgentCard
    static AgentCard card() throws IOException {
        return Utils.OBJECT_MAPPER.readValue(CARD.formatted("Test agent", address()), AgentCard.class);
    }

    @Produces
    @ExtendedAgentCard
    static AgentCard extendedCard() throws IOException {
        return Utils.OBJECT_MAPPER.readValue(CARD.formatted("Test agent, extended", address()), AgentCard.class);
    }
}
