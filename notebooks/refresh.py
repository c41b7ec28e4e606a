"""Run the named notebooks and store their outputs: `python notebooks/refresh.py notebooks/*.ipynb`.

`jupyter execute --inplace` would also stamp every cell with the time, and has no option not to.
"""

import sys

import nbformat
from nbclient import execute

for path in sys.argv[1:]:
    notebook = nbformat.read(path, as_version=4)
    nbformat.write(execute(notebook, record_timing=False, coalesce_streams=True), path)
