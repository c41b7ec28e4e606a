"""`cmd:` agents: programs in any language."""
