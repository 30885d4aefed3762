"""llama.cpp 1.0 on models without a tokenizer: llama_peer.py SOURCE IDS FOLDER...

Each folder has a checkpoint in model/, and Tenon's conversion of it as ours.gguf. This adds
llama.cpp's own conversion, theirs.gguf, and its logits for both files, as NAME.npy.
"""

import runpy
import sys
from pathlib import Path

import numpy as np

source, listed, *folders = sys.argv[1:]
ids = [int(word) for word in listed.split(",")]
sys.path[:0] = [source, f"{source}/gguf-py"]


def convert(folder: Path) -> None:
    from conversion import base, gemma, gpt_oss, granite, qwen

    def write_no_vocabulary(self):
        self.gguf_writer.add_tokenizer_model("none")
        self.gguf_writer.add_vocab_size(self.hparams["vocab_size"])

    for module in (gemma, gpt_oss, granite, qwen):
        for kind in vars(module).values():
            if isinstance(kind, type) and issubclass(kind, base.TextModel):
                kind.set_vocab = write_no_vocabulary
    # It cuts Gemma's embeddings to the tokenizer's size.
    (folder / "model/tokenizer.model").touch()
    base.TextModel._create_vocab_sentencepiece = lambda self: [
        range(self.hparams["vocab_size"])
    ]
    sys.argv[1:] = [
        str(folder / "model"),
        "--outtype=f32",
        f"--outfile={folder}/theirs.gguf",
    ]
    runpy.run_path(f"{source}/convert_hf_to_gguf.py", run_name="__main__")
    (folder / "model/tokenizer.model").unlink()


def logits(path: Path) -> np.ndarray:
    import llama_cpp  # after PyTorch, which needs the newer libstdc++ of the two

    llama_cpp.llama_backend_init()
    model = llama_cpp.llama_model_load_from_file(
        bytes(path), llama_cpp.llama_model_default_params()
    )
    assert model, path
    settings = llama_cpp.llama_context_default_params()
    settings.type_k = settings.type_v = settings.flash_attn_type = 0  # f32, and off
    settings.n_threads = settings.n_threads_batch = 1
    context = llama_cpp.llama_init_from_model(model, settings)
    tokens = (llama_cpp.llama_token * len(ids))(*ids)
    assert (
        llama_cpp.llama_decode(context, llama_cpp.llama_batch_get_one(tokens, len(ids)))
        == 0
    )
    count = llama_cpp.llama_vocab_n_tokens(llama_cpp.llama_model_get_vocab(model))
    return np.ctypeslib.as_array(
        llama_cpp.llama_get_logits_ith(context, -1), (count,)
    ).copy()


for each in map(Path, folders):
    convert(each)
    for name in ("ours", "theirs"):
        np.save(each / f"{name}.npy", logits(each / f"{name}.gguf"))
