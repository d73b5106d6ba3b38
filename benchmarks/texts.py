"""Real text for the benchmarks, from Debian's packages, each under its authors' licence.

The glosses are WordNet's (Princeton University, WordNet 3.0 licence), from `wordnet-base`. The passages are
those of dictionaries and manuals. To embed them: `pip install onnxruntime "tokenizers<1" wordllama`.
"""

import gzip
import html
import re
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
from scipy import sparse

WORDNET = Path("/usr/share/wordnet")
MODEL = "Xenova/all-MiniLM-L6-v2"
PACKAGES = """
    apache2-doc cmake-doc dict-foldoc dict-gcide dict-jargon dict-wn erlang-doc gap-doc git-doc grass-doc
    libboost1.74-doc libglib2.0-doc libgtk-3-doc libreoffice-help-en-us linux-doc-6.1 maxima-doc octave-doc
    openjdk-17-doc perl-doc postgresql-doc-15 python-astropy-doc python-django-doc python-scipy-doc
    python-sklearn-doc python-sympy-doc python3.11-doc qtbase5-doc-html r-doc-html racket-doc sagemath-doc
    sqlite3-doc wx3.2-doc
"""
_BATCH = 64
_FEWEST_WORDS, _MOST_WORDS = 8, 40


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
    model = InferenceSession(hf_hub_download(MODEL, "onnx/model_quantized.onnx"))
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


def _paragraphs(package: str) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["apt-get", "download", package], cwd=folder, check=True, capture_output=True)
        command = ["dpkg-deb", "--fsys-tarfile", *Path(folder).iterdir()]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as unpacking:
            files = tarfile.open(fileobj=unpacking.stdout, mode="r|")  # noqa: SIM115
            for member in files:
                if member.isfile() and member.name.endswith((".html", ".pod", ".dict.dz")):
                    content = files.extractfile(member).read()  # type: ignore[union-attr]
                    text = (gzip.decompress(content) if member.name.endswith("z") else content).decode(
                        errors="replace"
                    )
                    if member.name.endswith(".html"):
                        found = re.findall(r'<(?:p|div class="block")[ >].*?</(?:p|div)>', text, re.DOTALL)
                        yield from (html.unescape(re.sub("<[^>]*>", "", each)) for each in found)
                    else:
                        yield from re.split(r"\n\n|\n(?=\S+\n    )", text)


def passages() -> tuple[list[str], np.ndarray]:
    """Paragraphs cut into distinct pieces that do not overlap, shuffled, and the package of each."""
    sources: dict[str, int] = {}
    for number, package in enumerate(PACKAGES.split()):
        for paragraph in _paragraphs(package):
            words = paragraph.split()
            for start in range(0, len(words) - _FEWEST_WORDS + 1, _MOST_WORDS):
                sources.setdefault(" ".join(words[start : start + _MOST_WORDS]), number)
    texts, order = list(sources), np.random.default_rng(0).permutation(len(sources))
    return [texts[row] for row in order], np.array(list(sources.values()))[order]


def token_means(texts: list[str]) -> np.ndarray:
    """Unit vectors of 256 features: the mean of each text's token vectors, as WordLlama embeds it."""
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer

    folder = Path(str(distribution("wordllama").locate_file("wordllama")))
    tokenizer = Tokenizer.from_file(str(folder / "tokenizers" / "l2_supercat_tokenizer_config.json"))
    table = load_file(folder / "weights" / "l2_supercat_256.safetensors")["embedding.weight"].astype("f")
    vectors = np.empty((len(texts), 256), np.float32)
    for start in range(0, len(texts), 10_000):
        encoded = tokenizer.encode_batch_fast(texts[start : start + 10_000], add_special_tokens=False)
        tokens, ends = np.concatenate([each.ids for each in encoded]), np.cumsum([0, *map(len, encoded)])
        counts = sparse.csr_array((np.ones(len(tokens), "f"), tokens, ends), (len(encoded), len(table)))
        vectors[start : start + 10_000] = counts @ table
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def embedded_passages(file: Path | None, n: int) -> tuple[np.ndarray, np.ndarray]:
    """A kind of `datasets.REAL`. The search was tuned on the last 200,000 of the 1,260,000, so stay below."""
    texts, sources = passages()
    return token_means(texts[:n]), sources[:n]
