"""Getting the model, from a folder and from a stand-in for the hub on the loopback."""

import hashlib
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from hme_ls.embedding import install, model_files
from tests.support import hme_ls
from tests.support.memory import put, tree
from tests.support.model import installed_folder, tiny_model_files


@pytest.fixture
def root(home):
    return str(home / ".hme-ls")


@pytest.fixture
def source(tmp_path):
    put(tmp_path / "source", tiny_model_files())
    return tmp_path / "source"


@pytest.fixture
def hub(source, home, monkeypatch):
    """Serves the tiny model under any name. Yields the paths that were asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            data = (source / self.path.split("/", 5)[5]).read_bytes()
            self.send_response(200)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("ETag", f'"{hashlib.sha1(data).hexdigest()}"')
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            return data

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        yield asked
        server.shutdown()


def test_a_folder_is_copied_and_uninstalling_frees_it(root, source, home):
    assert not install.is_installed(root, True)
    folder = install.install(root, True, str(source))
    assert install.is_installed(root, True)
    put(home / ".hme-ls", {"stores/a/derived/vectors-1/b": "12345", "stores/a/usage.json": "{}"})
    size = sum(map(len, tree(Path(folder)).values()))
    assert install.uninstall(root) == size + 5
    assert list(tree(home / ".hme-ls")) == ["stores/a/usage.json"]


@pytest.mark.parametrize("name", model_files.FILES)
def test_a_bad_folder_is_refused_and_the_installed_model_stays(root, source, name):
    install.install(root, True, str(source))
    (source / name).write_bytes((source / name).read_bytes()[:-9])
    with pytest.raises(install.ModelError, match="cannot be"):
        install.install(root, True, str(source))
    (source / name).unlink()
    with pytest.raises(install.ModelError, match=f"lacks {name}"):
        install.install(root, True, str(source))
    assert install.is_installed(root, True)
    assert len(os.listdir(model_files.models_folder(root))) == 1


def test_a_changed_byte_is_noticed(root, source, home):
    install.install(root, True, str(source))
    weights = installed_folder(home) / model_files.WEIGHTS
    weights.write_bytes(weights.read_bytes()[:-1] + b"\x01")
    assert not install.is_installed(root, True)


def test_another_model_comes_from_the_endpoint(hub, home, root):
    put(home / ".hme-ls", {"config.toml": 'model = "some/model"'})
    done = hme_ls("install", "model")
    assert done.returncode == 0, done.stderr
    assert install.is_installed(root, "some/model")
    assert "/some/model/resolve/main/model.safetensors" in hub


def test_the_default_model_is_pinned_and_must_be_the_published_one(hub, root):
    done = hme_ls("install", "model")
    assert (done.returncode, "SHA-256" in done.stderr) == (1, True)
    assert "/resolve/d6cffd338414d6a1c1f5decfad5fec62eebc90d5/" in hub[0]
    assert not install.is_installed(root, True)
