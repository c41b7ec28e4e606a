"""Where jobs are run: here, in watched processes, or on Ray."""
