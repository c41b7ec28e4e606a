"""Teaching a trained network to read the other hand, and to play by what it reads."""
