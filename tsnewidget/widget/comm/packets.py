"""JSON with arrays in it, as one run of bytes: the form of every message and shared trait.

A packet is the length of its JSON (uint32), the JSON, and the arrays, each aligned to 8 bytes.
js/core/packets.js is the other end.
"""

import json
import math
from typing import Any

import numpy as np

# JavaScript has no use for 64-bit integers or one-byte booleans.
_SENT_AS = {"bool": "uint8", "int64": "int32"}
_NOT_FINITE = {"inf": "Infinity", "-inf": "-Infinity", "nan": "NaN"}


def pack(content: Any) -> bytes:
    """Arrays are flattened in C order."""
    body: list[Any] = []

    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            array = np.ascontiguousarray(value, _SENT_AS.get(value.dtype.name)).ravel()
            offset = sum(len(part) for part in body)
            body.extend([array.view(np.uint8).data, bytes(-array.nbytes % 8)])
            return {"$array": array.dtype.name, "offset": offset, "size": array.size}
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"$number": _NOT_FINITE[str(value)]}
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        return [plain(item) for item in value] if isinstance(value, list | tuple) else value

    header = json.dumps(plain(content), separators=(",", ":")).encode()
    return b"".join([len(header).to_bytes(4, "little"), header, bytes(-(4 + len(header)) % 8), *body])


def unpack(packet: bytes | memoryview) -> Any:
    end = 4 + int.from_bytes(packet[:4], "little")
    body = end + -end % 8

    def revive(value: dict[str, Any]) -> Any:
        if "$array" in value:
            return np.frombuffer(packet, value["$array"], value["size"], body + value["offset"])
        return float(value["$number"]) if "$number" in value else value

    return json.loads(bytes(packet[4:end]), object_hook=revive)
