"""One file or folder for each kind of spec. Each defines a `KIND`, as `kind.py` explains."""
