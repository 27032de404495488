"""What a user asks of a co-agent, as frozen records that load no numerical library."""
