"""What every trainer has: a network, an opponent and its processes."""
