"""A pretrained network that turns texts into vectors. Only this module needs the extra."""

import threading
import warnings
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel, AutoTokenizer
from transformers.utils import logging

_TOKENS_AT_ONCE = {"cpu": 1_024}
_TOKENS_ON_A_GPU = 16_384
_CHARS_A_TOKEN = 8  # at most, so that no long text is tokenised whole


class Network:
    """The model in a folder, cut to its first `layers`. Threads may share it."""

    def __init__(self, folder: Path, layers: int | None, tokens: int, *, int8: bool = True) -> None:
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        safely = {"local_files_only": True, "trust_remote_code": False}
        self._tokenizer = AutoTokenizer.from_pretrained(folder, **safely)
        model, found = AutoModel.from_pretrained(
            folder,
            use_safetensors=True,
            dtype=torch.float32,
            output_loading_info=True,
            **safely,
            **({"num_hidden_layers": layers} if layers else {}),
        )
        # transformers fills in what a file lacks at random. The pooler is never read.
        if missing := sorted(key for key in found["missing_keys"] if "pooler" not in key):
            raise ValueError(f"no weights for {missing[0]}")
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        self._model = model.eval().to(self._device)
        if int8 and self._device == "cpu" and "x86" in torch.backends.quantized.supported_engines:
            _quantise(self._model)
        self._tokens, self._lock = min(tokens, self._tokenizer.model_max_length), threading.Lock()

    def embed(self, texts: Sequence[str]) -> NDArray[np.float16]:
        """(n_texts, width) The mean of the last layer over each text's opening.

        Only texts of one length go through together, so there is no padding to pay for.
        """
        openings = [text[: _CHARS_A_TOKEN * self._tokens] for text in texts]
        vectors = np.zeros((len(texts), self._model.config.hidden_size), np.float16)
        at_once = _TOKENS_AT_ONCE.get(self._device, _TOKENS_ON_A_GPU)
        with self._lock, torch.inference_mode():
            ids = self._tokenizer(openings, truncation=True, max_length=self._tokens)["input_ids"]
            by_length = sorted((len(tokens), row) for row, tokens in enumerate(ids))
            for length, alike in groupby(by_length, key=lambda pair: pair[0]):
                rows = np.array([row for _length, row in alike])
                for batch in np.array_split(rows, -(-len(rows) * length // max(at_once, length))):
                    given = torch.tensor([ids[row] for row in batch], device=self._device)
                    states = self._model(input_ids=given).last_hidden_state
                    vectors[batch] = states.mean(dim=1).cpu().numpy()
        return vectors


class _Int8(torch.nn.Module):  # type: ignore[misc]
    """A linear layer in 8-bit integers, with a scale for each token.

    PyTorch would take one scale from the whole batch, so a vector would depend on its neighbours.
    Here every token is brought to the range from 0 to 1 first, and scaled back afterwards.
    """

    def __init__(self, linear: Any) -> None:
        super().__init__()
        weight = linear.weight.detach()
        bias = torch.zeros(len(weight)) if linear.bias is None else linear.bias.detach()
        self.offsets = torch.stack([weight.sum(dim=1), bias])
        linear.bias = None
        options = {torch.nn.Linear: torch.ao.quantization.per_channel_dynamic_qconfig}
        self.product = torch.ao.quantization.quantize_dynamic(torch.nn.Sequential(linear), options)
        self.offsets[0] = self.product[0].weight().dequantize().sum(dim=1)

    def forward(self, values: Any) -> Any:
        low = values.amin(dim=-1, keepdim=True)
        span = (values.amax(dim=-1, keepdim=True) - low).clamp_(min=1e-12)
        result = self.product((values - low).div_(span))
        return torch.addcmul(self.offsets[1], result, span, out=result).addcmul_(
            low, self.offsets[0]
        )


def _quantise(model: Any) -> None:
    with warnings.catch_warnings(action="ignore"):  # pyproject.toml bounds torch for these
        for name, module in list(model.named_modules()):
            if type(module) is torch.nn.Linear:
                model.set_submodule(name, _Int8(module))
