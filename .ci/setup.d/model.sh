# The real embedding model, for the slow tests in tests/search. Should the hub refuse it, another
# of the family stands in, and the tests of the default model's own figures say that they skip.
if [ ! -f "$HME_LS_CI_CACHE/model/model.safetensors" ]; then
    python - "$HME_LS_CI_CACHE" <<'PYTHON'
import os
import shutil
import sys

from hme_ls.embedding.install import ModelError, install

cache, other = sys.argv[1], "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
root = os.path.join(cache, "model-download")
try:
    folder = install(root, True)
except ModelError as error:
    print(f"{error}\nTesting with {other} instead.", file=sys.stderr)
    folder = install(root, other)
shutil.rmtree(os.path.join(cache, "model"), ignore_errors=True)
os.rename(folder, os.path.join(cache, "model"))
PYTHON
fi
