"""The models that one process has loaded. Asking for one never waits."""

import os
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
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
    loading: Future[None] = field(default_factory=Future)
    """Done once `load` has ended, well or badly."""

    def load(self) -> None:
        try:
            with ThreadPoolExecutor(1) as beside:  # First, as importing NumPy takes a while too.
                tokenizer = beside.submit(model_files.tokenizer, self.folder)
                from hme_ls.embedding.encoder import Encoder

                self.encoder = Encoder(self.folder, tokenizer)
            self.state = "ready"
        except ModelError as error:
            self.fail(error)
        except Exception as error:  # Whatever it is, such as too little memory, words still work.
            self.fail(ModelError(f"The model cannot be loaded: {error!r}."))
        self.loading.set_result(None)
        _return_freed_memory()

    def fail(self, error: ModelError) -> None:
        self.state, self.encoder, self.fault = "damaged", None, str(error)


def _return_freed_memory() -> None:
    """glibc keeps what a thread has freed for that thread, and those that load a model end."""
    if sys.platform == "linux":
        import ctypes

        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)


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

    def start_loading(self, setting: Setting) -> Model:
        """The model, which is loaded for the searches to come if it is installed and idle.

        That is mostly one long call into C. It can run beside a request, and would hold up a queue.
        """
        model = self.get(setting)
        with self._lock:
            if model.state == "idle":
                model.state = "loading"
                threading.Thread(target=model.load, name="model", daemon=True).start()
        return model
