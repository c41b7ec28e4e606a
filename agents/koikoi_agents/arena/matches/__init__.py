"""Playing a chunk of deals between two agents, repeatably."""
