"""The labelled sets of `benchmarks/labelled`, through the real server: nothing may get worse."""

import json
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest

from benchmarks import labelled_sets, quality
from hme_ls.embedding.encoder import Encoder
from tests.support.model import default_model_folder

SETS = dict(labelled_sets.ours([]))


def shares(name, model):
    found = quality.scores(quality.hme_ls(SETS[name], model))
    return {kind: fmean(scores) for kind, scores in found.items()}


@pytest.mark.slow
@pytest.mark.parametrize("with_model", [False, True])
@pytest.mark.parametrize("name", SETS)
def test_reminders_and_closest_entries_are_mostly_right(name, with_model):
    found = shares(name, default_model_folder() if with_model else None)
    slack = 0.1 if "later" in name else 0.0  # The weights were not fitted to these.
    assert found["task"] >= (0.9 if with_model else 0.75) - slack
    assert found["none"] <= 0.1
    if "rewrite" in found:
        assert found["rewrite"] >= (0.9 if with_model else 0.8) - slack
        assert found["new fact"] <= 0.15


@pytest.mark.slow
def test_vectors_are_those_of_the_reference_implementation():
    """The file holds each vector's first numbers, as transformers 5.27 gives them in float32."""
    reference = json.loads(Path(__file__).with_name("reference_vectors.json").read_bytes())
    vectors = Encoder(str(default_model_folder())).encode(list(reference), 512)
    np.testing.assert_allclose(vectors[:, :12], list(reference.values()), atol=6e-4)
