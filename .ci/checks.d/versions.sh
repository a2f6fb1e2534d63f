# The everyday suite again: with the lowest versions that pyproject.toml allows, and on the newest
# Python that conda-forge has. That run starts each server anew, where the others fork it.
export UV_PYTHON_DOWNLOADS=never

run_suite() {
    name=$1 python=$2 resolution=$3
    environment="$HME_LS_CI_CACHE/environment-$name"
    echo "== $name"
    uv venv --quiet --clear --python "$python" "$environment"
    # Only the product's own bounds are under test, so the test tools are resolved as usual.
    uv pip compile --quiet --python "$python" --resolution "$resolution" --no-deps \
        pyproject.toml >"$environment/pins.txt"
    uv pip install --quiet --python "$environment" --constraints "$environment/pins.txt" -e '.[dev]'
    PATH="$environment/bin:$PATH" env -u PYTHONDONTWRITEBYTECODE \
        python -m pytest -q -n auto --maxprocesses 8 --dist worksteal -m 'not slow'
}

run_suite lowest-versions "$PWD/.venv/bin/python" lowest-direct
export HME_LS_TEST_COLD=1
run_suite newest-python "$HME_LS_CI_CACHE/python-3.15/bin/python" highest
