"""Embedding models for tests: a tiny generated one, and the real one for slow tests."""

import asyncio
import functools
import io
import json
import os
import string
import time
from pathlib import Path

import pytest

from hme_ls.embedding import model_files
from tests.support.memory import put

TINY_SYNONYMS = [("deploy", "ship"), ("car", "automobile"), ("doctor", "physician")]
"""All that the tiny model knows. Otherwise texts are as close as their spelling is."""
_WIDTH = 64
_DEFAULT_CACHE = Path.home() / ".cache" / "hme-ls-ci"  # Before any test moves the home folder.


def installed_folder(home):
    return Path(model_files.model_folder(str(home / ".hme-ls"), model_files.DEFAULT_MODEL))


def install_tiny_model(home):
    put(installed_folder(home), tiny_model_files())


def real_model_folder():
    """Where .ci/setup.d/model.sh put the model. Without it the test skips, or fails under CI."""
    cache = Path(os.environ.get("HME_LS_CI_CACHE") or _DEFAULT_CACHE)
    if not (cache / "model" / model_files.WEIGHTS).is_file():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"there is no model in {cache}")
    return cache / "model"


def default_model_folder():
    """The same, for a test of the default model's own figures. It skips with a stand-in."""
    folder = real_model_folder()
    if "granite" not in (folder / model_files.CONFIG).read_text():
        pytest.skip("the hub refused the default model, and another stands in")
    return folder


def install_real_model(home):
    source, folder = real_model_folder(), installed_folder(home)
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.symlink_to(source)


async def until_meaning(client, timeout=60):
    """Search until the model is loaded and every entry has its vectors."""
    deadline = time.monotonic() + timeout
    while (reply := await client.request("recall", query="a", peek=True))["mode"] != "meaning":
        assert reply["modelState"] in ("loading", "ready")
        assert time.monotonic() < deadline, "the vectors were never finished"
        await asyncio.sleep(0.02)


@functools.cache
def tiny_model_files():
    """A one-layer model in the real format, with random weights."""
    import numpy as np
    import sentencepiece
    from safetensors.numpy import save

    words = [word for pair in TINY_SYNONYMS for word in pair]
    written = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([string.printable]),
        model_writer=written,
        model_type="char",
        user_defined_symbols=words,
        add_dummy_prefix=False,
        minloglevel=2,
    )
    tokenizer = sentencepiece.SentencePieceProcessor(model_proto=written.getvalue())
    rng = np.random.default_rng(0)
    table = rng.normal(size=(len(tokenizer) + 1, _WIDTH))
    table[: tokenizer.piece_to_id(words[0]) + 1] = 0
    table[tokenizer.piece_to_id("▁") + 1] = 0
    table *= 0.05
    table[3] = rng.normal(size=_WIDTH) * 0.001  # The unknown token: no text may come to zero.
    for pair in TINY_SYNONYMS:
        table[[tokenizer.piece_to_id(word) + 1 for word in pair]] = rng.normal(size=_WIDTH)
    tensors = {
        "embeddings.word_embeddings.weight": table,
        "embeddings.position_embeddings.weight": np.zeros((514, _WIDTH)),
        "embeddings.token_type_embeddings.weight": np.zeros((2, _WIDTH)),
    }
    layer = "encoder.layer.0"
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        tensors[f"{name}.LayerNorm.weight"] = np.ones(_WIDTH)
        tensors[f"{name}.LayerNorm.bias"] = np.zeros(_WIDTH)
    dense = [f"{part}.dense" for part in ("attention.output", "intermediate", "output")]
    for name in [f"attention.self.{part}" for part in ("query", "key", "value")] + dense:
        tensors[f"{layer}.{name}.weight"] = rng.normal(size=(_WIDTH, _WIDTH)) * 0.001
        tensors[f"{layer}.{name}.bias"] = np.zeros(_WIDTH)
    config = {
        "model_type": "xlm-roberta",
        "hidden_act": "gelu",
        "num_attention_heads": 2,
        "num_hidden_layers": 1,
        "layer_norm_eps": 1.0,  # So large that a token's length survives normalization.
    }
    return {
        model_files.CONFIG: json.dumps(config),
        model_files.POOLING: json.dumps({"pooling_mode_cls_token": False}),
        model_files.TOKENIZER: written.getvalue(),
        model_files.WEIGHTS: save({name: t.astype(np.float32) for name, t in tensors.items()}),
    }
