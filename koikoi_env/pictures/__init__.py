"""Pictures of the cards and the table, all drawn by this package."""
