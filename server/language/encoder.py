"""A small sentence encoder, which finds the kinds of place whose descriptions mean about the same as a text."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from server.language.ontology import PHRASES, Bond

MODEL_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
TOKENIZER_FILE = "tokenizer.json"
MOST_TOKENS = 48
_BATCH = 32


class Likeness(NamedTuple):
    category: str
    bond: Bond
    similarity: float


class Encoder:
    def __init__(self, folder: Path, cache: Path) -> None:
        """Encodes the kinds' descriptions, which takes some seconds, unless `cache` already holds them."""
        model = next((folder / name for name in MODEL_FILES if (folder / name).exists()), folder / MODEL_FILES[-1])
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # requests run side by side already
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE)).compile()
        self._meaning_of = lru_cache(maxsize=16)(lambda text: self._encode([text])[0])  # tried with several senses
        self._described = PHRASES.rows("SELECT phrase, category, bond FROM descriptions")
        phrases = sorted({text for text, _, _ in self._described}, key=lambda text: (len(text), text))
        position = {text: number for number, text in enumerate(phrases)}
        self._rows = np.array([position[text] for text, _, _ in self._described])
        with model.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        digest.update("\n".join(phrases).encode())
        self._vectors = self._vectors_of(phrases, cache / f"kinds-{digest.hexdigest()[:16]}.npy")

    def alike(self, texts: Sequence[str], most: int) -> list[Likeness]:
        """The closest descriptions to what the texts mean together, closest first."""
        meaning = np.sum([self._meaning_of(text) for text in texts], axis=0)
        similarities = np.einsum("ij,j", self._vectors, meaning / np.linalg.norm(meaning))[self._rows]
        best = np.argpartition(-similarities, most)[:most]
        return [
            Likeness(self._described[row][1], Bond(self._described[row][2]), float(similarities[row]))
            for row in sorted(best.tolist(), key=lambda row: (-similarities[row], row))
        ]

    def _vectors_of(self, phrases: list[str], path: Path) -> np.ndarray:
        if not path.exists():
            vectors = np.vstack(
                [self._encode(phrases[start : start + _BATCH]) for start in range(0, len(phrases), _BATCH)]
            )
            path.parent.mkdir(parents=True, exist_ok=True)
            np.save(unfinished := path.with_suffix(".new.npy"), vectors)
            unfinished.replace(path)
        return np.asarray(np.load(path))

    def _encode(self, texts: Sequence[str]) -> np.ndarray:
        encoded = [self._tokenizer.encode(text, padding=None).ids[:MOST_TOKENS] for text in texts]
        ids = np.zeros((len(texts), max(map(len, encoded))), dtype=np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(encoded):
            ids[row, : len(tokens)], mask[row, : len(tokens)] = tokens, 1
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {each.name: given[each.name] for each in self._session.get_inputs()})[0]
        sums = (states * mask[:, :, None]).sum(axis=1)
        return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True), dtype=np.float32)
