"""The models that one process has loaded. Asking for one never waits."""

import os
import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from hme_ls.embedding import model_files
from hme_ls.embedding.model_files import ModelError, Setting
from hme_ls.storage import files

if TYPE_CHECKING:
    from hme_ls.embedding.encoder import Encoder

ModelState = Literal["off", "absent", "idle", "loading", "ready", "damaged"]


@dataclass(eq=False)
class Model:
    """One model's files as they are now. Changed files make a new one."""

    folder: str
    stamps: list[files.Stamp]
    state: ModelState
    encoder: "Encoder | None" = None
    """Set while the state is `ready`."""
    fault: str = ""

    def load(self) -> None:
        """This takes about half a second, so no request may call it."""
        try:
            from hme_ls.embedding.encoder import Encoder

            self.encoder = Encoder(self.folder)
            self.state = "ready"
        except ModelError as error:
            self.fail(error)
        except Exception as error:  # Whatever it is, such as too little memory, words still work.
            self.fail(ModelError(f"The model cannot be loaded: {error!r}."))

    def fail(self, error: ModelError) -> None:
        self.state, self.encoder, self.fault = "damaged", None, str(error)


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
