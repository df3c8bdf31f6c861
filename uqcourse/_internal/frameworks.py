"""What PyTorch, JAX, TensorFlow and pandas produce, as numpy arrays, without importing them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def as_array(values: Any) -> NDArray[Any]:
    """Convert to numpy. A list of unequal batches is joined, and one of equal batches stacked."""
    if isinstance(values, list | tuple) and values and hasattr(values[0], "detach"):
        values = [as_array(item) for item in values]
    if is_list_of_arrays(values):
        batches = [as_array(batch) for batch in values]
        are_unequal = len({len(batch) for batch in batches}) > 1
        return np.concatenate(batches) if are_unequal else np.asarray(batches)
    if hasattr(values, "detach"):  # a torch tensor, which may track gradients or be on a GPU
        values = values.detach().cpu()
        if "bfloat16" in str(values.dtype):  # numpy has no such type
            values = values.float()
    array = np.asarray(values)
    return array.astype(np.float32) if array.dtype.name == "bfloat16" else array


def is_list_of_arrays(values: Any) -> bool:
    """Whether the values are a list of arrays, such as batches."""
    is_list = isinstance(values, list | tuple) and len(values) > 0
    return is_list and all(len(getattr(item, "shape", ())) > 0 for item in values)


def is_text(array: NDArray[Any]) -> bool:
    """Whether the array holds strings."""
    return array.dtype.kind in "UST" or (array.size > 0 and isinstance(array.flat[0], str))
