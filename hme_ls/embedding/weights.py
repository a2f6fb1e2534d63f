"""Reading a safetensors file, a tensor or a few rows at a time.

The token table is nine tenths of the file, and a text needs only a few of its rows. They are read,
not mapped: mapped pages would stay in our memory, and a file cut short would end the process.
"""

import math
from collections.abc import Iterable

import msgspec
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]

_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_LONGEST_HEADER = 1 << 24


class _Tensor(msgspec.Struct):
    dtype: str = ""
    shape: tuple[int, ...] = ()
    data_offsets: tuple[int, int] = (0, 0)


class Weights:
    def __init__(self, path: str) -> None:
        self._path = path
        with open(path, "rb") as file:
            size = min(int.from_bytes(file.read(8), "little"), _LONGEST_HEADER)
            self._tensors = msgspec.json.decode(file.read(size), type=dict[str, _Tensor])
        self._start = 8 + size

    def tensor(self, name: str) -> Array:
        tensor = self._tensors[name]
        first, end = tensor.data_offsets
        return self._read(tensor, [first], end - first).reshape(tensor.shape)

    def rows(self, name: str, numbers: list[int]) -> Array:
        tensor = self._tensors[name]
        size = math.prod(tensor.shape[1:]) * np.dtype(_STORED_AS[tensor.dtype]).itemsize
        offsets = [tensor.data_offsets[0] + number * size for number in numbers]
        return self._read(tensor, offsets, size).reshape(len(numbers), *tensor.shape[1:])

    def _read(self, tensor: _Tensor, offsets: Iterable[int], size: int) -> Array:
        parts = []
        with open(self._path, "rb", buffering=0) as file:
            for offset in offsets:
                file.seek(self._start + offset)
                parts.append(file.read(size))
        values = np.frombuffer(b"".join(parts), _STORED_AS[tensor.dtype])
        if tensor.dtype == "BF16":  # The upper half of a float32.
            return (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32)
