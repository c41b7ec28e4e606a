"""The game as objects: rules, deals, `Game` and `View`, with every argument checked."""
