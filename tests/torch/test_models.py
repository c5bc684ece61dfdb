"""Language models give the same tokens and losses with and without `enable`."""

import copy

import pytest

torch = pytest.importorskip("torch")

import warpfold.torch  # noqa: E402

MODEL = "distilbert/distilgpt2"
TOKENS = 64


@pytest.fixture
def transformers():
    # Beside other tests, PyTorch's threads would spend their time waiting for each other.
    module, threads = pytest.importorskip("transformers"), torch.get_num_threads()
    torch.set_num_threads(1)
    yield module
    torch.set_num_threads(threads)


@pytest.fixture
def random_gpt2(transformers, device):
    torch.manual_seed(0)
    config = transformers.GPT2Config(
        vocab_size=1000,
        n_positions=128,
        n_embd=32,
        n_layer=2,
        n_head=2,
        initializer_range=0.5,
        bos_token_id=0,
        eos_token_id=0,
        attn_implementation="eager",
    )
    return transformers.GPT2LMHeadModel(config).to(device).eval()


def check_generation(model, prompt):
    def generate():
        tokens = model.generate(
            prompt,
            attention_mask=torch.ones_like(prompt),
            do_sample=False,
            min_new_tokens=TOKENS,
            max_new_tokens=TOKENS,
            pad_token_id=0,
        )
        return tokens[0, prompt.shape[1] :].tolist()

    expected = generate()
    with warpfold.torch.enable(always=True) as scope:
        assert generate() == expected
    assert len(expected) == TOKENS and len(set(expected)) > 8
    assert scope.counts.taken["argmax"] == TOKENS
    assert scope.counts.taken["softmax"] == TOKENS * model.config.n_layer


def test_distilgpt2_generates_the_same_tokens(transformers, device):
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
        model = transformers.AutoModelForCausalLM.from_pretrained(
            MODEL, attn_implementation="eager"
        )
    except OSError as error:
        pytest.skip(f"{MODEL} cannot be fetched: {error}")
    prompt = tokenizer("The fastest way to add up a long list of numbers is", return_tensors="pt")
    check_generation(model.to(device), prompt.input_ids.to(device))


def test_a_random_gpt2_generates_the_same_tokens(random_gpt2, device):
    check_generation(random_gpt2, torch.arange(1, 9, device=device)[None])


def test_training_gives_the_same_losses(random_gpt2, device):
    batch = torch.randint(1000, (4, 16), generator=torch.Generator().manual_seed(1)).to(device)

    def train():
        model = copy.deepcopy(random_gpt2)
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        losses = []
        for _ in range(10):
            loss = model(batch, labels=batch).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            losses.append(loss.item())
        return losses

    expected = train()
    with warpfold.torch.enable(always=True) as scope:
        assert train() == pytest.approx(expected, rel=1e-4)
    assert expected[-1] < expected[0] - 0.1
    assert scope.counts.taken["log_softmax"] == 10
    assert scope.counts.taken["sum"] >= 10  # The gradients of the biases.
