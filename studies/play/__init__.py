"""One sitting at a task, for its own sake: no design, no journal."""
