"""A person against an agent, in the browser or the terminal."""
