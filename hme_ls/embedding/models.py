"""The models that one process has loaded. Asking for one never waits."""

import os
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from hme_ls.background import Background
from hme_ls.embedding import model_files
from hme_ls.embedding.model_files import ModelError, Setting
from hme_ls.storage import files

if TYPE_CHECKING:
    from hme_ls.embedding.encoder import Encoder

ModelState = Literal["off", "absent", "idle", "loading", "ready", "damaged"]


@dataclass
class Model:
    """One model's files as they are now. Changed files make a new one."""

    folder: str
    stamps: list[files.Stamp]
    state: ModelState
    encoder: "Encoder | None" = None
    """Set while the state is `ready`."""
    fault: str = ""

    def load(self, background: Background) -> None:
        """Start loading, unless that has been done or cannot be."""
        if self.state == "idle":
            self.state = "loading"
            background.submit((Model, self.folder), self._loading())

    def fail(self, error: ModelError) -> None:
        self.state, self.encoder, self.fault = "damaged", None, str(error)

    def _loading(self) -> Iterator[None]:
        try:
            from hme_ls.embedding.encoder import Encoder

            self.encoder = Encoder(self.folder)
            self.state = "ready"
        except (ModelError, ImportError, MemoryError) as error:
            self.fail(ModelError(str(error) or "There is not enough memory for the model."))
        yield


class Models:
    def __init__(self, root: str) -> None:
        self._root = root
        self._lock = threading.Lock()
        self._by_folder: dict[str, Model] = {}

    def get(self, setting: Setting) -> Model:
        """The model that a setting names. This notices an install or an uninstall."""
        name = model_files.model_name(setting)
        if not name:
            return Model("", [], "off")
        folder = model_files.model_folder(self._root, name)
        is_present = os.path.isdir(folder)
        paths = [os.path.join(folder, file) for file in model_files.FILES] if is_present else []
        stamps = list(map(files.stamp, paths))
        with self._lock:
            model = self._by_folder.get(folder)
            if model is None or model.stamps != stamps:
                model = Model(folder, stamps, "idle" if is_present else "absent")
                self._by_folder[folder] = model
            return model
