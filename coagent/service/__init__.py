"""The co-agent over ZeroMQ: the wire protocol, and clients that load no numerical library."""
