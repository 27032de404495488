"""From two muscle sites to joint motion, with a co-agent ordering the joints."""
