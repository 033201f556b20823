"use strict";

const { credentialsClass } = require("../runtime");

exports.a2aConnectorApi = credentialsClass({
  name: "a2aConnectorApi",
  displayName: "A2A Connector API",
  properties: [
    {
      name: "baseUrl",
      displayName: "Base URL",
      type: "string",
      default: "http://127.0.0.1:8710",
      required: true,
      description: "Where n8n reaches the a2a-connector service. This is not the agent's URL.",
    },
    {
      name: "token",
      displayName: "Token",
      type: "string",
      default: "",
      typeOptions: { password: true },
      description: "The service's A2A_CONNECTOR_TOKEN. Leave it empty if the service has none.",
    },
  ],
  // For the test below, and for n8n's HTTP Request node.
  authenticate: {
    type: "generic",
    properties: { headers: { Authorization: "=Bearer {{ $credentials.token.trim() }}" } },
  },
  test: { request: { baseURL: "={{ $credentials.baseUrl.trim() }}", url: "/v1/nodes" } },
});
