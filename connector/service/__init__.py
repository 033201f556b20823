"""The HTTP service: routes, guards, telemetry and the OpenAPI document."""
