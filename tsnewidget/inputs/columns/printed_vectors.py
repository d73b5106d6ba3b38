"""Recognising a vector that was saved as text, whichever library printed it."""

import re
from collections import Counter
from collections.abc import Sequence

#: The width of what may as well be a label: a pair, a struct, a telephone number or a few raw bytes.
#: It is refused only where a map would otherwise be made of one column.
DOUBTFUL = 2
#: `tensor(`, `Float32[`, `dtype=float32`, `shape=(3,)`, `<Compressed …>` and an escaped newline.
_WRAPPING = re.compile(r"(?<![\w.])[A-Za-z_][\w.]*(?=[(\[])|\b\w+=(?:\([^)]*\)|[^\s,)]+)|<[A-Z][^>]*>|\\[nt]")
_SEPARATORS = re.compile(r"""(?:[\s,;|()\[\]{}<>'"]|:\s)+""")
_FLOAT = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eEf][-+]?\d+)?f?")
_FRACTION = re.compile(r"(?<![\d.])\d+\.\d+(?![\d.])")
_NO_DIGITS = {"nan", "inf", "-inf", "infinity", "-infinity", "none", "null", "true", "false", "...", "…"}
_TELEPHONE = re.compile(r"(?=\+|.*\b0\d)[\d\s()+]{,24}")
#: Base64 or hexadecimal, and longer than any hash.
_ENCODED = re.compile(r"[A-Za-z0-9+/=]{160,}")


def printed_width(texts: Sequence[str]) -> int:
    """How many numbers the vectors show that most of `texts` are; 0 if they are no vectors.

    A vector's text is numbers, with brackets, separators and the names of types around them.
    """
    if texts and len(set(map(len, texts))) == 1 and all(map(_ENCODED.fullmatch, texts)):
        return len(texts[0])
    vectors = [numbers for numbers in map(_numbers_in, texts) if len(numbers) > 1]
    if 2 * len(vectors) <= len(texts):
        return 0
    has_fractions = any(re.search(r"\d\.|\.\d|\de", number) for numbers in vectors for number in numbers)
    width = vector_width([len(numbers) for numbers in vectors], has_fractions)
    return min(width, DOUBTFUL) if any(map(_TELEPHONE.fullmatch, texts)) else width


def vector_width(lengths: list[int], has_fractions: bool) -> int:
    """The usual length, or 0 for lists of integers with various lengths, which are tags or tokens."""
    width, count = Counter(lengths).most_common(1)[0]
    return width if has_fractions or count >= (0.9 if width > 1 else 1) * len(lengths) else 0


def _numbers_in(text: str) -> list[str]:
    """None of them, if the text is more than a few words around its numbers."""
    parts = [part for part in _SEPARATORS.split(_WRAPPING.sub(" ", text)) if part]
    numbers = [part for part in parts if _FLOAT.fullmatch(part) or part.lower() in _NO_DIGITS]
    if len(numbers) > 2 * (len(parts) - len(numbers)):
        return numbers
    fractions = _FRACTION.findall(text)  # with any other separator, or with a key for each
    return fractions if len(fractions) > 3 and 2 * sum(map(len, fractions)) > len(text) else []
