"""The card-scoring network, its weights files, and the agents that play it without torch."""
