"""The environments: PettingZoo, Gymnasium and the batch core behind one observation."""
