"""An application of llama-cpp-python, which sets no device: llama_app.py MODEL OUT [embed]."""

import sys

import numpy as np
from llama_cpp import Llama

TEXT = (
    "A mortise and tenon joint connects two pieces of wood. The tenon is cut at the end of one "
    "rail, and fits a hole in the other. Carpenters have used it for thousands of years, since it "
    "is simple and strong. The Eiffel Tower stands beside the river Seine, in the city of"
)

path, saved, *embeds = sys.argv[1:]
if embeds:
    np.save(saved, Llama(path, embedding=True).embed(TEXT.split(". "), normalize=True))
else:
    model = Llama(path)
    tokens = model.tokenize(TEXT.encode())
    model.eval(tokens[:-16])
    logits = []
    for token in tokens[-16:]:
        model.eval([token])
        logits.append(np.ctypeslib.as_array(model._ctx.get_logits(), (model.n_vocab(),)).copy())
    np.save(saved, logits)
    print(model(TEXT, max_tokens=3, temperature=0)["choices"][0]["text"])
