"""One file or folder for each kind of thing that can be an agent."""
