"""PyTorch's tensors as NumPy or SciPy arrays, without importing PyTorch."""

from typing import Any

from scipy import sparse


def without_tensors(given: Any) -> Any:
    """`given` itself, unless it is a tensor or a list that holds some, at any depth."""
    if _is_tensor(given):
        return _from_tensor(given)
    if isinstance(given, list | tuple) and any(map(_starts_with_tensor, given)):
        return [without_tensors(item) for item in given]
    return given


def _is_tensor(item: Any) -> bool:
    return hasattr(type(item), "detach")


def _starts_with_tensor(item: Any) -> bool:
    while isinstance(item, list | tuple) and item:
        item = item[0]
    return _is_tensor(item)


def _from_tensor(tensor: Any) -> Any:
    tensor = tensor.detach().cpu()
    if str(tensor.layout) != "torch.strided":
        tensor = tensor.to_sparse_coo().coalesce()
        return sparse.coo_array(
            (_from_tensor(tensor.values()), tensor.indices().numpy()), tuple(tensor.shape)
        )
    if tensor.is_floating_point() and tensor.element_size() < 4:  # NumPy has no bfloat16
        tensor = tensor.float()
    return tensor.numpy()
