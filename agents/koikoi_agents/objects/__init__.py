"""Python objects that can be agents, though they have no `act` of their own."""
