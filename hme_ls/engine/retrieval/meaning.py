"""Search by meaning in a workspace: its model, and the vectors of its stores."""

import msgspec

from hme_ls.embedding.model_files import model_name
from hme_ls.embedding.models import ModelState
from hme_ls.engine.stores.workspace import Workspace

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


def model_status(workspace: Workspace) -> ModelStatus:
    """This never loads the model."""
    model = workspace.models.get(workspace.settings.model)
    detail = f"{model.fault} {_DETAILS[model.state]}".strip()
    return ModelStatus(model.state, model_name(workspace.settings.model), detail)


def warm_up(workspace: Workspace) -> None:
    """Start loading the model, so that the first search has it."""
    workspace.models.get(workspace.settings.model).load(workspace.background)
