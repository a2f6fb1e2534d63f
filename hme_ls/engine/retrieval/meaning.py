"""Search by meaning in a workspace: its model, and the vectors of its stores."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

import msgspec

from hme_ls.embedding.model_files import ModelError, model_name
from hme_ls.embedding.models import Model, ModelState
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.storage import derived

if TYPE_CHECKING:
    from hme_ls.embedding.encoder import Encoder
    from hme_ls.embedding.store_vectors import StoreVectors
    from hme_ls.search.index import SearchIndex
    from hme_ls.search.vectors import Closeness, Vectors

Mode = Literal["words", "partial", "meaning"]

_DETAILS: dict[ModelState, str] = {
    "off": "The setting `model` turns it off, so recall goes by words.",
    "absent": "It is not installed, so recall goes by words. `hme-ls install model` gets it.",
    "idle": "It is installed, and loads at the first search.",
    "loading": "It is loading. Until then recall goes by words.",
    "ready": "Recall goes by meaning and by words.",
    "damaged": "Recall goes by words until `hme-ls install model` repairs it.",
}


class ModelStatus(msgspec.Struct, frozen=True):
    """The embedding model. `done` of `total` entries have their vectors, once it is `ready`."""

    state: ModelState
    name: str
    detail: str
    done: int = 0
    total: int = 0


class Meaning(NamedTuple):
    """A loaded model, and the vectors that it has made for a workspace so far."""

    workspace: Workspace
    model: Model
    encoder: "Encoder"
    stores: list["StoreVectors"]

    @property
    def mode(self) -> Mode:
        return "partial" if any(store.waiting for store in self.stores) else "meaning"

    def closeness(self, text: str, most_tokens: int) -> "Closeness | None":
        """How close each entry is to `text`. None if the model makes no sense of it, or fails."""
        from hme_ls.search.query import is_nonsense

        if is_nonsense(text, self._is_known):  # It would be a little close to everything.
            return None
        try:
            return self._closeness_to(self.encoder.encode([text], most_tokens)[0])
        except ModelError as error:
            self.model.fail(error)
            return None

    def closeness_to_entry(self, id: str) -> "Closeness | None":
        """How close each entry is to one of them. None while that one has no vector."""
        rows = (row for store in self.stores for row in store.index.vectors(id))
        return next(map(self._closeness_to, rows), None)

    def _is_known(self, word: str) -> bool:
        from hme_ls.search.ranking import most_alike

        return self.encoder.knows(word) or bool(most_alike(word_indexes(self.workspace), word, 1))

    def _closeness_to(self, vector: "Vectors") -> "Closeness":
        from hme_ls.search.vectors import Closeness

        return Closeness([store.index for store in self.stores], vector, self.encoder.unrelated)


def if_loaded(workspace: Workspace, model: Model | None = None) -> Meaning | None:
    """Meaning, if the model has been loaded. This starts the vectors of any store that has none."""
    model = model or workspace.models.get(workspace.settings.model)
    if (encoder := model.encoder) is None:
        return None
    stores = [_vectors(workspace, mount, model, encoder) for mount in _filled(workspace)]
    return Meaning(workspace, model, encoder, stores)


def start_loading(workspace: Workspace) -> Model:
    """The workspace's model. One that is not loaded yet will be, and then makes the vectors."""

    def starting_vectors() -> Iterator[object]:
        yield if_loaded(workspace)

    model = workspace.models.start_loading(workspace.settings.model)
    if model.state == "loading":
        key = start_loading, *workspace.mounts
        model.loading.add_done_callback(
            lambda _: workspace.background.submit(key, starting_vectors())
        )
    return model


def word_indexes(workspace: Workspace) -> list["SearchIndex"]:
    return [
        mount.indexer.words(workspace.state, mount.store.state_folder, workspace.last_purge)
        for mount in _filled(workspace)
    ]


def warm_up(workspace: Workspace) -> None:
    """Load the model and build the word indexes in the background, ahead of the first search."""
    start_loading(workspace)
    start_indexing(workspace)


def start_indexing(workspace: Workspace) -> None:
    def indexing() -> Iterator[object]:
        yield word_indexes(workspace)

    workspace.background.submit((start_indexing, *workspace.mounts), indexing())


def model_status(workspace: Workspace) -> ModelStatus:
    """This never loads the model."""
    model = workspace.models.get(workspace.settings.model)
    detail = f"{model.fault} {_DETAILS[model.state]}".strip()
    done = total = 0
    for mount in workspace:
        if model.encoder and (vectors := mount.indexer.vectors(model)):
            total += len(mount.contents.entries)
            done += max(len(mount.contents.entries) - vectors.waiting, 0)
    return ModelStatus(model.state, model_name(workspace.settings.model), detail, done, total)


def _vectors(
    workspace: Workspace, mount: Mount, model: Model, encoder: "Encoder"
) -> "StoreVectors":
    if vectors := mount.indexer.vectors(model):
        return vectors
    files = derived.Derived(workspace.state, derived.VECTORS, mount.store.state_folder)
    return mount.indexer.start_vectors(model, encoder, files)


def _filled(workspace: Workspace) -> list[Mount]:
    return [mount for mount in workspace if mount.contents.entries]
