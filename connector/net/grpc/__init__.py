"""gRPC with no knowledge of A2A: channels, calls, statuses and protobuf's JSON. It needs the `grpc` extra."""
