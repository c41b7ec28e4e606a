"""The card-scoring network's forward and backward pass, written out for processors."""
