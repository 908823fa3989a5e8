"""Numbers as they were typed, which tracing and proving share."""
