"""The camera's own process, and the daemon's link to it."""
