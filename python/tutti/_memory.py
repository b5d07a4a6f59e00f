"""Finds the memory of what lacks the buffer protocol: tensors, and a few kinds of NumPy array."""
import sys
from typing import Any

from .errors import InputError

# The codes of the struct module, and E for bfloat16.
_FORMATS = {
    "bool": "?", "int8": "b", "int16": "h", "int32": "i", "int64": "q", "uint8": "B", "uint16": "H",
    "uint32": "I", "uint64": "Q", "float16": "e", "bfloat16": "E", "float32": "f", "float64": "d",
    "complex32": "Ze", "complex64": "Zf", "complex128": "Zd",
}


def describe(data: Any) -> tuple[int, int, int, str, bool, bool]:
    """Its address, count, item size and format, and whether it is contiguous and read-only."""
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(data, torch.Tensor):
        if data.device.type != "cpu":
            raise InputError(f"the tensor is on {data.device}, and tutti works in host memory")
        if data.layout != torch.strided or data.is_quantized or data.is_conj() or data.is_neg():
            raise InputError("the tensor's memory does not hold its values: it is sparse, "
                             "quantized, or a conjugate view")
        code = _FORMATS.get(str(data.dtype).removeprefix("torch."), "x")
        return data.data_ptr(), data.numel(), data.element_size(), code, data.is_contiguous(), False
    numpy = sys.modules.get("numpy")
    if numpy is not None and isinstance(data, numpy.ndarray):
        code = "O" if data.dtype.hasobject else _FORMATS.get(data.dtype.name, "x")
        return (data.ctypes.data, data.size, data.itemsize, code, data.flags.c_contiguous,
                not data.flags.writeable)
    raise TypeError(f"{type(data).__name__} is not an array, a tensor or a buffer; the calls that "
                    "end in _object take any value")


def type_name(data: Any) -> str:
    """Equal for two buffers exactly if the same bytes mean the same values in both."""
    data = data.obj if isinstance(data, memoryview) and len(data.format) > 1 else data
    dtype = getattr(data, "dtype", None)
    if dtype is None:
        return memoryview(data).format.lstrip("@=<")
    return _numpy_name(dtype) if hasattr(dtype, "fields") else str(dtype).removeprefix("torch.")


def _numpy_name(dtype: Any) -> str:
    """A buffer's format would not do: NumPy's depends on the array's alignment and length."""
    if dtype.names is not None:
        fields = [(name, *dtype.fields[name][:2]) for name in dtype.names]
        return ",".join(f"{name!r}@{offset}({_numpy_name(kind)})" for name, kind, offset in fields)
    if dtype.subdtype is not None:
        return f"{_numpy_name(dtype.base)}{dtype.shape}"
    return str(dtype.name if dtype.isnative else dtype.str)
