"""The source of a user's network. A run keeps a copy, so that later edits cannot change it."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from koikoi_agents.adapters.python.neighbours import SOURCE_LIMIT
from koikoi_agents.adapters.python.user_code import class_from_file
from koikoi_env.config.files import atomic_write, read_bytes, user_path
from koikoi_training.learner.settings import file_and_class

RUN_CODE = "code"  # the folder inside a run's


@dataclass(frozen=True)
class Code:
    """`files` are by their paths under `root`. The first defines the class.

    `value_scale` turns its values into points. Only code from before 0.4.0 needs that.
    """

    root: Path
    files: dict[str, bytes]
    class_name: str
    value_scale: float = 1.0

    @classmethod
    def named(cls, network: str) -> "Code":
        """Run the file of `file.py:Class`, and read it with the neighbours that it imports."""
        file, class_name = file_and_class(network)
        paths = class_from_file(user_path(file), class_name)[1]
        root = Path(os.path.commonpath([each.parent for each in paths]))
        return cls.read(root, [each.relative_to(root).as_posix() for each in paths], class_name)

    @classmethod
    def read(
        cls, root: Path, names: list[str], class_name: str, value_scale: float = 1.0
    ) -> "Code":
        """This runs nothing."""
        files = {name: read_bytes(root / name, SOURCE_LIMIT) for name in names}
        return cls(root, files, class_name, value_scale)

    def copied_to(self, root: Path) -> "Code":
        for name, source in self.files.items():
            atomic_write(root / name, source)
        return replace(self, root=root)

    def network_class(self) -> Any:
        return class_from_file(self.root / next(iter(self.files)), self.class_name)[0]
