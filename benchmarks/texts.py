"""Real text for the benchmarks: WordNet's glosses (Princeton University, WordNet 3.0 licence).

They are read from Debian's `wordnet-base`. To embed them: `pip install onnxruntime "tokenizers<1"`.
"""

from pathlib import Path

import numpy as np

WORDNET = Path("/usr/share/wordnet")
MODEL = "Xenova/all-MiniLM-L6-v2"
_BATCH = 64


def glosses(n: int) -> tuple[list[str], np.ndarray]:
    """`n` of the 117,659 glosses, drawn with a fixed seed, and the lexicographer file (a topic) of each."""
    entries = [
        line
        for part in ("noun", "verb", "adj", "adv")
        for line in (WORDNET / f"data.{part}").read_text().splitlines()
        if not line.startswith(" ")  # the licence is indented
    ]
    drawn = [entries[row] for row in np.random.default_rng(0).permutation(len(entries))[:n]]
    topics = np.array([int(entry.split()[1]) for entry in drawn])
    return [entry.split("|", 1)[1].strip() for entry in drawn], topics


def embed(texts: list[str]) -> np.ndarray:
    """Unit vectors of 384 features: the mean of each text's token states."""
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.enable_padding()
    model = InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
    vectors = np.empty((len(texts), 384), np.float32)
    by_length = np.argsort([len(text) for text in texts])  # a batch of like lengths needs little padding
    for rows in np.split(by_length, range(_BATCH, len(texts), _BATCH)):
        encoded = tokenizer.encode_batch([texts[row] for row in rows])
        tokens = np.array([text.ids for text in encoded])
        mask = np.array([text.attention_mask for text in encoded])
        inputs = {"input_ids": tokens, "attention_mask": mask, "token_type_ids": np.zeros_like(tokens)}
        vectors[rows] = np.einsum("btf,bt->bf", model.run(None, inputs)[0], mask.astype(np.float32))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def embedded_glosses(file: Path | None, n: int) -> tuple[np.ndarray, np.ndarray]:
    """A kind of `datasets.REAL`, which keeps the result."""
    texts, topics = glosses(n)
    return embed(texts), topics
