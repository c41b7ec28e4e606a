"""Methods of `Game`, `View` and `Rules` whose work is done by code that is built on them.

`koikoi_env.wiring` fills these in as the package is imported, so that the game itself needs to know
nothing of records, text or pictures.
"""

from collections.abc import Callable
from typing import Any

sample: Callable[..., Any]
record: Callable[..., Any]
save: Callable[..., None]
picture: Callable[..., bytes]
view_text: Callable[..., str]
rules_text: Callable[..., str]
rules_toml: Callable[..., str]
