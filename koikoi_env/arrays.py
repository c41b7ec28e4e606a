"""Names for the kinds of NumPy array, for annotations."""

from types import GenericAlias
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray as NDArray
else:

    class NDArray(GenericAlias):
        """As NumPy's, but `help` prints it as it is written, not as a line of generics."""

        def __class_getitem__(cls, scalar):
            return cls(np.ndarray, (tuple[int, ...], np.dtype[scalar]))

        def __repr__(self):
            return f"NDArray[{self.__args__[1].__args__[0].__name__}]"


Ints = NDArray[np.int64]
Floats = NDArray[np.float32]
Masks = NDArray[np.int8]
Flags = NDArray[np.bool_]
