"""Where chunks are played: here, in watched processes, or on Ray."""
