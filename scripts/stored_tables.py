"""How a table is stored in an .npz file. `uqcourse.datasets` reads it back."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def arrays_of(table: pd.DataFrame) -> dict[str, NDArray[Any]]:
    """Each column as its distinct values and an index into them, which compresses well."""
    arrays = {"columns": np.array(list(table.columns))}
    for name, column in table.items():
        cells = column.to_numpy()
        values, codes = np.unique(
            cells.astype(str) if cells.dtype == object else cells, return_inverse=True
        )
        arrays[f"{name}_values"] = values
        arrays[name] = codes.astype(np.min_scalar_type(len(values)))
    return arrays
