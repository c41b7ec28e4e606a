"""What an agent makes of positions and recorded games."""
