"""Token ids and chat prompts against Hugging Face's tokenizers and SentencePiece."""

import io
import json
import random
import re
import time
from pathlib import Path

import gguf
import pytest
import sentencepiece
import tokenizers
import transformers
from tokenizers import normalizers, pre_tokenizers

TESTS = Path(__file__).parent.parent
CHATS = json.loads((TESTS / "models" / "chats.json").read_text())
MARKERS = [
    *["<s>", "</s>", "<|im_start|>", "<|im_end|>"],
    *["<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"],
    *["[INST]", "[/INST]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]"],
]
TOKEN_COUNT = 4096
SPACES = " \t\n\r\v\f\x1c\x85\xa0\u1680\u180e\u2003\u200b\u2028\u2029\u202f\u3000\ufeff"


def jumble(parts, count: int) -> str:
    """A repeatable text that puts each kind of character beside each other."""
    return "".join(random.Random(1).choices(parts, k=count))


TEXTS = {
    "prose": "She said, “It's 3:45 — we'll miss the 1,024th ferry.” THEY'RE sure I'd've paid "
    "€12.50 in Zürich; Ольга and Νίκος weren't. مرحبا ١٢٣ नमस्ते दुनिया สวัสดี x² ½\n",
    "code": (TESTS / "support" / "suite.c").read_text()
    + "def f(x):\n\treturn x**2  # HTTPServer\n",
    "cjk": "今天下雨，我们坐了2小时的火车。東京タワーは３３３ｍです。ｶﾀｶﾅ 오늘은 날씨가 좋네요! 𠮷野家",
    "emoji": "ok🙂 👩‍👩‍👧‍👦👍🏽 🇯🇵🇧🇷 ❤️‍🔥 1️⃣2 (╯°□°)╯ 🦙🦙🦙\n✨",
    "whitespace": "\ufeffa  b\r\n\r\n c\t\t1   2 \n" + " " * 300 + jumble(SPACES + "    a1.", 3000),
    "markers": "a<|im_start|>user\n b <|im_end|> <|endoftext|><s>c</s> d<|im_end <think>e",
    "jumble": jumble(
        [*"aAbZéǅʰ中ſ09٣Ⅷ.'/-_(🙂\0", *"    \n\n\r\t", "e\u0301", "'s", "'LL", "the", "123"], 20000
    ),
}
CORPUS = [*TEXTS.values(), Path(__file__).read_text(encoding="utf-8")]

# As the models' tokenizer.json files spell them.
LINES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
WORDS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+"
PATTERNS = {
    "llama-bpe": WORDS + r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|" + LINES,
    "qwen2": WORDS + r"|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|" + LINES,
    "tekken": r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+"
    r"|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*"
    r"|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|" + LINES,
}


@pytest.fixture
def tokenize(tenon, tmp_path):
    """tokenize(model, text, *flags) gives the ids that the command prints."""

    def ids_of(model: Path, text: str, *flags: str) -> list[int]:
        path = tmp_path / "text"
        path.write_bytes(text.encode())
        return json.loads(tenon("tokenize", "-m", model, "-f", path, *flags))

    return ids_of


@pytest.fixture
def convert_tokenizer(tenon, tmp_path):
    """Puts a tiny model beside the tokenizer files in tmp_path, and gives its GGUF file."""

    def convert() -> Path:
        config = transformers.LlamaConfig(
            vocab_size=TOKEN_COUNT,
            hidden_size=32,
            intermediate_size=32,
            num_hidden_layers=1,
            num_attention_heads=1,
        )
        transformers.LlamaForCausalLM(config).save_pretrained(tmp_path)
        tenon("convert", tmp_path, tmp_path / "model.gguf", "f16")
        return tmp_path / "model.gguf"

    return convert


def train_byte_level(name: str) -> tokenizers.Tokenizer:
    """Training does not cut words, so a wrong cut afterwards lets other merges apply."""
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(ignore_merges=name != "qwen2"))
    byte_level = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.pre_tokenizer = byte_level
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=TOKEN_COUNT - 10,
        special_tokens=MARKERS,
        initial_alphabet=byte_level.alphabet(),
        max_token_length=8,
        show_progress=False,
    )
    tokenizer.train_from_iterator(CORPUS, trainer)
    tokenizer.add_tokens(["<think>"])
    split = pre_tokenizers.Split(tokenizers.Regex(PATTERNS[name]), "isolated")
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([split, byte_level])
    return tokenizer


def train_sentencepiece(**options) -> bytes:
    """With the settings of Llama 2 and Mistral."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(line for text in CORPUS for line in text.split("\n")),
        model_writer=model,
        model_type="bpe",
        vocab_size=1500,
        byte_fallback=True,
        character_coverage=0.99,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        allow_whitespace_only_pieces=True,
        minloglevel=2,
        **options,
    )
    return model.getvalue()


def assert_chats_match(tokenize, model: Path, reference) -> None:
    """The command takes a user's message, with or without a system message."""
    for messages in CHATS["conversations"][:2]:
        flags = ["-sys", messages[0]["content"]] if len(messages) > 1 else []
        wanted = reference.apply_chat_template(
            messages, add_generation_prompt=True, return_dict=False
        )
        assert tokenize(model, messages[-1]["content"], "--chat", *flags) == wanted


@pytest.mark.parametrize("kind", TEXTS)
@pytest.mark.parametrize("name", ["smollm2", "gpt2"])
def test_real_tokenizers(request, converted, tokenize, name, kind):
    folder = request.getfixturevalue(name)
    reference = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    wanted = reference.encode(TEXTS[kind], add_special_tokens=False).ids
    assert tokenize(converted(folder, "q8_0"), TEXTS[kind]) == wanted


def test_real_chat(smollm2, converted, tokenize):
    reference = transformers.AutoTokenizer.from_pretrained(smollm2)
    assert_chats_match(tokenize, converted(smollm2, "q8_0"), reference)


def test_vocabulary_only_file_of_another_writer(gpt2, tokenize, tmp_path):
    reference = tokenizers.Tokenizer.from_file(str(gpt2 / "tokenizer.json"))
    writer = gguf.GGUFWriter(tmp_path / "vocab.gguf", "gpt2")
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list([reference.id_to_token(i) for i in range(reference.get_vocab_size())])
    gguf.SpecialVocab(gpt2, load_merges=True).add_to_gguf(writer)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    text = "".join(TEXTS.values())
    assert tokenize(tmp_path / "vocab.gguf", text) == reference.encode(text).ids


@pytest.mark.parametrize("name", PATTERNS)
def test_trained_byte_level(convert_tokenizer, tokenize, tmp_path, name):
    reference = train_byte_level(name)
    reference.save(str(tmp_path / "tokenizer.json"))
    model = convert_tokenizer()
    assert gguf.GGUFReader(model).fields["tokenizer.ggml.pre"].contents() == name
    for kind, text in TEXTS.items():
        assert tokenize(model, text) == reference.encode(text).ids, kind


@pytest.mark.parametrize(
    "options",
    [
        {"split_digits": True},
        {"add_dummy_prefix": False},
        {"split_by_whitespace": False},
        {"user_defined_symbols": ["<think>", "123"]},
    ],
    ids=lambda options: next(iter(options)),
)
def test_trained_sentencepiece(convert_tokenizer, tokenize, tmp_path, options):
    proto = train_sentencepiece(**options)
    (tmp_path / "tokenizer.model").write_bytes(proto)
    model = convert_tokenizer()
    reference = sentencepiece.SentencePieceProcessor(model_proto=proto)
    for kind, text in {**TEXTS, "leading space": " a \u2581b"}.items():
        assert tokenize(model, text, "--no-parse-special") == reference.encode(text), kind


@pytest.mark.parametrize("step", ["Prepend", "Metaspace"])
def test_sentencepiece_as_json(convert_tokenizer, tokenize, tmp_path, step):
    """The two layouts differ in whether a space follows a control token."""
    reference = tokenizers.Tokenizer(tokenizers.models.BPE(byte_fallback=True))
    if step == "Prepend":
        steps = [normalizers.Prepend("\u2581"), normalizers.Replace(" ", "\u2581")]
        reference.normalizer = normalizers.Sequence(steps)
    else:
        reference.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first", split=False)
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=1500,
        special_tokens=MARKERS + [f"<0x{byte:02X}>" for byte in range(256)],
        limit_alphabet=100,
        max_token_length=8,
        show_progress=False,
    )
    # SentencePiece leaves a zero byte to the byte tokens.
    reference.train_from_iterator((text.replace("\0", "") for text in CORPUS), trainer)
    layout = json.loads(reference.to_str())
    del layout["added_tokens"][len(MARKERS) :]  # the bytes belong in the vocabulary alone
    reference = tokenizers.Tokenizer.from_str(json.dumps(layout))
    reference.save(str(tmp_path / "tokenizer.json"))
    model = convert_tokenizer()
    for kind, text in TEXTS.items():
        assert tokenize(model, text) == reference.encode(text).ids, kind


@pytest.mark.parametrize("name", CHATS["templates"])
def test_chat_formats(convert_tokenizer, tokenize, tmp_path, name):
    """Also holds the prompts that the offline tests expect to what the template really gives."""
    entry = CHATS["templates"][name]
    reference = transformers.PreTrainedTokenizerFast(
        tokenizer_object=train_byte_level("llama-bpe"),
        bos_token="<s>",
        eos_token="</s>",
        chat_template=entry["template"],
    )
    for messages, prompt in zip(CHATS["conversations"], entry["prompts"], strict=True):
        wanted = reference.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
        assert re.sub("[{}]", "", time.strftime(prompt)) == wanted
    reference.save_pretrained(tmp_path)
    assert_chats_match(tokenize, convert_tokenizer(), reference)
