"""The HTTP service: routes, access checks, telemetry and the OpenAPI document."""
