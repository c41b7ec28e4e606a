"""Experience to learn from: games played or recorded, with each move paid to its seat."""
