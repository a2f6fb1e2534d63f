# The real embedding model, for the slow tests. Should the hub refuse it, another of its family
# stands in, and the tests of the default model's own vectors and quality skip and say why.
model="$HME_LS_CI_CACHE/model"
download_model() {
    rm -rf "$model.new"
    HF_HUB_DISABLE_TELEMETRY=1 "$HME_LS_CI_CACHE/hub-client/bin/hf" download "$@" \
        config.json 1_Pooling/config.json sentencepiece.bpe.model model.safetensors \
        --local-dir "$model.new" && mv "$model.new" "$model"
}
if [ ! -d "$model" ]; then
    python3 -m venv "$HME_LS_CI_CACHE/hub-client"
    "$HME_LS_CI_CACHE/hub-client/bin/pip" install --quiet huggingface-hub
    download_model --revision d6cffd338414d6a1c1f5decfad5fec62eebc90d5 \
        ibm-granite/granite-embedding-107m-multilingual || {
        echo "The hub refused the default model, so its stand-in is tested." >&2
        download_model sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    }
fi
