"""Exits with 0 if the server at HOST:PORT is ready. For Compose, which has no gRPC probe."""

import sys
from typing import Any

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

if __name__ == "__main__":
    with grpc.insecure_channel(sys.argv[1]) as channel:
        stub: Any = health_pb2_grpc.HealthStub(channel)  # its annotations lack the methods
        reply = stub.Check(health_pb2.HealthCheckRequest(), timeout=5)
    sys.exit(reply.status != health_pb2.HealthCheckResponse.SERVING)
