"""What duels and tournaments return."""
