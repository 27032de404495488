"""The service's own side: sockets, one session for each partner, and saving."""
