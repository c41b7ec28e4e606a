"""What the card-scoring network reads: a summary of a position, and a row for each legal move."""
