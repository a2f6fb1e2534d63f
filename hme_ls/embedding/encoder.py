"""From texts to vectors: the forward pass of a BERT or XLM-RoBERTa encoder, in NumPy.

No well-kept runtime reads these weights without torch or a converted copy. A slow test holds the
result to the vectors of the reference implementation.
"""

import math
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple, TypeVar

import msgspec
import numpy as np
from sentencepiece import SentencePieceProcessor

from hme_ls.embedding import model_files
from hme_ls.embedding.model_files import ModelError
from hme_ls.embedding.weights import Array, Weights

_START, _END, _UNKNOWN = 0, 2, 3
_TOKEN_TABLE = "embeddings.word_embeddings.weight"
_MOST_CHARACTERS_PER_TOKEN = 16
_FEWEST_LETTERS_PER_TOKEN = 3.5
_UNRELATED_TEXTS = (
    "The cache is cleared at night",
    "Rename the second button",
    "Invoices are numbered by year",
    "Which compiler flag is needed?",
    "把图片压缩一下",
    "Write shorter answers",
)

Shape = TypeVar("Shape")


class _Config(msgspec.Struct):
    model_type: Literal["xlm-roberta", "bert"]
    hidden_act: Literal["gelu"]
    num_attention_heads: int
    num_hidden_layers: int
    layer_norm_eps: float


class _Pooling(msgspec.Struct):
    pooling_mode_cls_token: bool


class _Affine(NamedTuple):
    weight: Array
    bias: Array

    def project(self, states: Array) -> Array:
        projected: Array = states @ self.weight
        projected += self.bias
        return projected

    def normalize(self, states: Array, epsilon: float) -> Array:
        """Layer normalization, in place."""
        states -= states.sum(axis=1, keepdims=True) / states.shape[1]
        variances = np.einsum("ij,ij->i", states, states)[:, None] / states.shape[1]
        states /= np.sqrt(variances + epsilon)
        states *= self.weight
        states += self.bias
        return states


class _Layer(NamedTuple):
    query: _Affine
    key: _Affine
    value: _Affine
    attended: _Affine
    attended_norm: _Affine
    widen: _Affine
    narrow: _Affine
    output_norm: _Affine


_LAYER_TENSORS = (
    "attention.self.query",
    "attention.self.key",
    "attention.self.value",
    "attention.output.dense",
    "attention.output.LayerNorm",
    "intermediate.dense",
    "output.dense",
    "output.LayerNorm",
)


class Encoder:
    """A loaded model. Any number of threads may use it. Every failure is a ModelError.

    `tokenizer` is the folder's, if another thread is already reading it.
    """

    def __init__(
        self, folder: str, tokenizer: Future[SentencePieceProcessor] | None = None
    ) -> None:
        try:
            self.checksum = model_files.verified_checksum(folder)
            self._read_weights(folder)
            self._tokenizer = tokenizer.result() if tokenizer else model_files.tokenizer(folder)
        except (OSError, ValueError, KeyError, RuntimeError, msgspec.DecodeError) as error:
            raise ModelError(f"The model in {folder} cannot be loaded: {error}.") from None
        vectors = self.encode(_UNRELATED_TEXTS, 32)
        self.width: int = vectors.shape[1]
        self.unrelated = float((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean())
        """The cosine that this model gives to texts with nothing in common: far from 0 for some."""

    def knows(self, word: str) -> bool:
        """Whether the tokenizer has met a word. It spells out one like `xqzjvk` in small pieces."""
        return len(word) >= _FEWEST_LETTERS_PER_TOKEN * len(self._tokenizer.encode(word))

    def encode(self, texts: Sequence[str], most_tokens: int) -> Array:
        """A unit vector for the first `most_tokens` tokens of each text."""
        *_, vectors = self.encode_in_steps(texts, most_tokens)
        return vectors

    def encode_in_steps(self, texts: Sequence[str], most_tokens: int) -> Iterator[Array]:
        """What comes out of each layer in turn. The last is what `encode` gives."""
        most_tokens = min(most_tokens, len(self._positions) - 2)
        try:
            yield from self._forward([self._tokens(text, most_tokens) for text in texts])
        except (OSError, ValueError, KeyError) as error:
            raise ModelError(f"The model's weights cannot be used: {error}.") from None

    def _read_weights(self, folder: str) -> None:
        def affine(name: str) -> _Affine:
            weight = np.ascontiguousarray(weights.tensor(f"{name}.weight").T)
            return _Affine(weight, weights.tensor(f"{name}.bias"))

        self._config = _read_json(os.path.join(folder, model_files.CONFIG), _Config)
        self._pooling = _read_json(os.path.join(folder, model_files.POOLING), _Pooling)
        self._weights = weights = Weights(os.path.join(folder, model_files.WEIGHTS))
        first_position = 2 if self._config.model_type == "xlm-roberta" else 0
        self._positions = weights.tensor("embeddings.position_embeddings.weight")[first_position:]
        self._positions += weights.tensor("embeddings.token_type_embeddings.weight")[0]
        self._input_norm = affine("embeddings.LayerNorm")
        self._layers = [
            _Layer(*[affine(f"encoder.layer.{number}.{name}") for name in _LAYER_TENSORS])
            for number in range(self._config.num_hidden_layers)
        ]

    def _tokens(self, text: str, most: int) -> list[int]:
        """The model numbers its tokens one higher than sentencepiece, whose 0 means unknown."""
        data = text[: most * _MOST_CHARACTERS_PER_TOKEN].encode("utf-8", "ignore")
        pieces = self._tokenizer.encode(data.decode())[:most]
        return [_START, *[piece + 1 if piece else _UNKNOWN for piece in pieces], _END]

    def _forward(self, texts: list[list[int]]) -> Iterator[Array]:
        """The texts stand one below the other, unpadded. Only attention takes them one by one."""
        epsilon = self._config.layer_norm_eps
        spans = [slice(*ends) for ends in pairwise(accumulate(map(len, texts), initial=0))]
        states = self._weights.rows(_TOKEN_TABLE, [token for text in texts for token in text])
        states += np.concatenate([self._positions[: len(text)] for text in texts])
        states = self._input_norm.normalize(states, epsilon)
        for layer in self._layers[:-1]:
            states = self._apply(layer, states, spans, states, spans)
            yield states
        if self._pooling.pooling_mode_cls_token:  # Only each text's first token is wanted.
            firsts = states[[span.start for span in spans]]
            rows = [slice(row, row + 1) for row in range(len(texts))]
            vectors = self._apply(self._layers[-1], firsts, rows, states, spans)
        else:
            states = self._apply(self._layers[-1], states, spans, states, spans)
            vectors = np.stack([states[span].mean(axis=0) for span in spans])
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        if not np.isfinite(vectors).all():
            raise ValueError("they give no numbers")
        yield vectors

    def _apply(
        self, layer: _Layer, wanted: Array, rows: list[slice], states: Array, spans: list[slice]
    ) -> Array:
        """The next states of `wanted` tokens. A text has `rows` there, and `spans` in `states`."""
        epsilon, query = self._config.layer_norm_eps, layer.query.project(wanted)
        key, value = layer.key.project(states), layer.value.project(states)
        texts = zip(rows, spans, strict=True)
        mixed = np.concatenate([self._attend(query[own], key[at], value[at]) for own, at in texts])
        wanted = layer.attended_norm.normalize(wanted + layer.attended.project(mixed), epsilon)
        wanted += layer.narrow.project(_gelu(layer.widen.project(wanted)))
        return layer.output_norm.normalize(wanted, epsilon)

    def _attend(self, query: Array, key: Array, value: Array) -> Array:
        heads = self._config.num_attention_heads
        query, key, value = (
            part.reshape(len(part), heads, -1).swapaxes(0, 1) for part in (query, key, value)
        )
        shares = query @ key.swapaxes(1, 2)
        shares -= shares.max(axis=2, keepdims=True)
        shares /= math.sqrt(query.shape[2])
        np.exp(shares, out=shares)
        mixed: Array = shares @ value / shares.sum(axis=2, keepdims=True)
        return mixed.swapaxes(0, 1).reshape(query.shape[1], -1)


def _gelu(values: Array) -> Array:
    """The tanh form, as NumPy has no erf: x/2 * (1 + tanh(sqrt(2/pi) * (x + 0.044715 x^3)))."""
    gate = values * values
    gate *= 0.044715 * math.sqrt(2 / math.pi)
    gate += math.sqrt(2 / math.pi)
    gate *= values
    np.tanh(gate, out=gate)
    gate += 1
    gate *= values
    gate *= 0.5
    return gate


def _read_json(path: str, shape: type[Shape]) -> Shape:
    with open(path, "rb") as file:
        return msgspec.json.decode(file.read(), type=shape)
