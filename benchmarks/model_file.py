"""The exported model beside the model itself, on each corpus's test file."""

from pathlib import Path

import numpy as np
import polars as pl
from harness import benchmark, corpus_folders, newsbayes, scratch, share, table

from newsbayes import load_model
from newsbayes.formats.records.values import text_of
from newsbayes.models import portable
from newsbayes.text.tokens import segment


@benchmark()
def model_file(corpora: Path) -> str:
    rows = []
    for corpus in corpus_folders(corpora):
        with scratch() as work:
            newsbayes(work, "train", corpus / "train.parquet")
            model = load_model(work)
            test = pl.read_parquet(corpus / "test.parquet")
            tokens = segment([*map(text_of, test["text"])], model.card.text)
            full = model.table(model.classify(tokens))
            whole = portable.to_bytes(model)
            half = portable.to_bytes(model, most_bytes=len(whole) // 2)
            for name, data in (("default", whole), ("half of that", half)):
                opened = portable.from_bytes(data)
                small = opened.table(opened.classify(tokens))
                right = [np.mean(list(t["predicted"] == test["label"])) for t in (full, small)]
                same = [np.mean(list(small[c] == full[c])) for c in ("predicted", "needs_review")]
                size = (f"{len(data) / 1e6:.1f}", share(len(data) / portable.array_bytes(model)))
                change = f"{100 * (right[1] - right[0]):+.2f}"
                rows.append([corpus.name, name, *size, *(f"{s:.2%}" for s in same), change])
                print(rows[-1], flush=True)
    header = ["Corpus", "Size", "MB", "Share of the arrays", "Same class", "Same `needs_review`"]
    return table([*header, "Accuracy, in points"], rows)
