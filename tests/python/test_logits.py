"""Argmax of a real model's logits. WARPFOLD_TEST_LOGITS may name a saved .npy file of them."""

import os

import numpy as np
import pytest

import warpfold

torch = pytest.importorskip("torch")
MODEL = "distilbert/distilgpt2"
TEXT = "A reduction reads every element once, so the fastest one runs at the speed of memory."


@pytest.fixture(scope="module")
def logits():
    if saved := os.environ.get("WARPFOLD_TEST_LOGITS"):
        return torch.from_numpy(np.load(saved))
    transformers = pytest.importorskip("transformers")
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
        model = transformers.AutoModelForCausalLM.from_pretrained(MODEL)
    except OSError as error:
        pytest.skip(f"{MODEL} cannot be fetched: {error}")
    with torch.no_grad():
        return model(**tokenizer(TEXT, return_tensors="pt")).logits


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_argmax_equals_pytorchs(device, dtype, logits):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("this PyTorch cannot use the GPU")
    x = logits.to(device, getattr(torch, dtype))
    assert x.shape[-1] == 50257
    assert torch.equal(warpfold.argmax(x, axis=-1), torch.argmax(x, dim=-1))
