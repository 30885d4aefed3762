"""Tokenizers with settings, added tokens and texts drawn at random, against `tokenizers`; and every
character through each step. TENON_TEST_SEEDS sets how many are drawn."""

import io
import json
import os
import random

import pytest
import sentencepiece
from sentencepiece import sentencepiece_model_pb2
from text_library import Tokenizer, save_tiny_model
from tokenizers import AddedToken, Regex, decoders, models
from tokenizers import Tokenizer as Reference
from tokenizers import normalizers as N
from tokenizers import pre_tokenizers as P

ATOMS = [
    *"aaabbcAB  \n\t\r01729.,!'-_#$<>▁éäßİΣ中文한ｶ①ﬁ²\xa0\u3000\u200b\x01\x7f🙂",
    *["e\u0301", "\u0323\u0307", "\u1100\u1161", "  ", "'s", "the", " do not", "##", "<0x41>"],
]
ADDED = ["<s>", "</s>", "[X]", "ab", "abc", "b c", " a", "é", "ä", "中", "\n\n", "  ", "AB", "1", "▁b"]
BEHAVIORS = ["removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous"]
PATTERNS = [r"\s+", r"\d{1,2}", r" ?\p{L}+", r"[^\w\s]", r"\s+$", r"^.", r"(?i:ab?)", r"\p{Han}+"]
PATTERNS += [r"b*", r"(?=\d)", r"[a[1-7]]+", r"[\S\n]{2}", r"\u00e9|\x41"]


def text_of(draw: random.Random, extra=()) -> str:
    return "".join(draw.choices([*ATOMS, *extra], k=draw.choice([1, 3, 10, 60])))


@pytest.fixture(scope="module")
def charsmap() -> bytes:
    """SentencePiece's default rules, as T5 and XLM-R have them."""
    model = io.BytesIO()
    lines = iter(["a b c"])
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=lines, model_writer=model, vocab_size=7, minloglevel=2
    )
    proto = sentencepiece_model_pb2.ModelProto.FromString(model.getvalue())
    return proto.normalizer_spec.precompiled_charsmap


def coin(draw: random.Random) -> bool:
    return draw.random() < 0.5


def draw_pattern(draw: random.Random):
    return draw.choice([" ", "ab", ".", *map(Regex, PATTERNS)])


def draw_normalizers(draw: random.Random, charsmap: bytes) -> list:
    accents = draw.choice([None, True, False])
    choices = [
        *[N.NFC(), N.NFD(), N.NFKC(), N.NFKD(), N.Lowercase(), N.StripAccents(), N.Nmt()],
        N.Strip(coin(draw), coin(draw)),
        N.Prepend("▁"),
        N.Replace(draw.choice([" ", "ab", Regex(r"\s+"), Regex(" {2,}")]), draw.choice("▁ x")),
        N.Replace("a", ""),
        N.BertNormalizer(coin(draw), coin(draw), accents, coin(draw)),
        N.Precompiled(charsmap),
    ]
    return draw.sample(choices, draw.choice([0, 0, 1, 1, 2, 3]))


def draw_cutters(draw: random.Random) -> list:
    choices = [
        *[P.Whitespace(), P.WhitespaceSplit(), P.BertPreTokenizer(), P.CharDelimiterSplit("a")],
        P.Digits(coin(draw)),
        P.Punctuation(draw.choice(BEHAVIORS)),
        *[P.Split(draw_pattern(draw), draw.choice(BEHAVIORS), coin(draw)) for _ in range(4)],
    ]
    return draw.sample(choices, draw.choice([0, 1, 1, 2]))


def draw_spelling(draw: random.Random) -> tuple[list, decoders.Decoder]:
    """A last pre-tokenizer, and its decoder."""
    scheme = draw.choice(["always", "first", "never"])
    metaspace = [P.Metaspace(prepend_scheme=scheme, split=coin(draw))]
    llama = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    llama += [decoders.Strip(" ", draw.choice([1, 2]), 0)] * coin(draw)
    return draw.choice(
        [
            ([P.ByteLevel(coin(draw), use_regex=coin(draw))], decoders.ByteLevel()),
            (metaspace, decoders.Metaspace(prepend_scheme=scheme)),
            (metaspace, decoders.Sequence(llama)),
            ([P.WhitespaceSplit()], decoders.WordPiece(cleanup=coin(draw))),
        ]
    )


def pieces_of(draw: random.Random, reference: Reference) -> list[str]:
    """Words as the model will see them, and parts of them. Training would not repeat."""
    words = []
    for _ in range(30):
        text = reference.normalizer.normalize_str(text_of(draw))
        words += [word for word, _ in reference.pre_tokenizer.pre_tokenize_str(text)]
    characters = sorted({character for word in words for character in word})
    parts = [w[i : i + n] for w in words for i in range(len(w)) for n in (2, 3, 4)]
    kept = [character for character in characters if draw.random() < 0.9]
    return list(dict.fromkeys(kept + sorted(draw.sample(parts, min(len(parts), 300)), key=len)))


def draw_model(draw: random.Random, pieces: list[str]) -> models.Model:
    fallback = coin(draw)
    names = [f"<0x{byte:02X}>" for byte in range(draw.choice([0xC4, 256]))] * fallback
    kind = draw.choice(["BPE", "BPE", "Unigram", "WordPiece"])
    if kind == "Unigram":
        scored = [(piece, -draw.randint(1, 40) / 4) for piece in ["<unk>", *pieces, *names]]
        return models.Unigram(scored, 0, fallback)
    if kind == "WordPiece":
        marked = dict.fromkeys(["<unk>", *pieces, *(f"##{p}" for p in pieces if draw.random() < 0.8)])
        vocab = {piece: i for i, piece in enumerate(marked)}
        longest = draw.choice([5, 100])
        return models.WordPiece(vocab, unk_token="<unk>", max_input_chars_per_word=longest)
    vocab = {piece: i for i, piece in enumerate(["<unk>", *pieces, *names])}
    pairs = [(p[:i], p[i:]) for p in pieces if " " not in p for i in range(1, len(p))]
    merges = [(left, right) for left, right in pairs if left in vocab and right in vocab]
    draw.shuffle(merges)
    options = {"fuse_unk": coin(draw), "ignore_merges": coin(draw), "byte_fallback": fallback}
    return models.BPE(vocab, merges, **options, **draw.choice([{}, {"unk_token": "<unk>"}]))


def draw_tokenizer(draw: random.Random, charsmap: bytes) -> Reference:
    reference = Reference(models.BPE())
    last, reference.decoder = draw_spelling(draw)
    reference.normalizer = N.Sequence(draw_normalizers(draw, charsmap))
    reference.pre_tokenizer = P.Sequence(draw_cutters(draw) + last)
    reference.model = draw_model(draw, pieces_of(draw, reference))
    normal_forms = {""}
    for content in draw.sample(ADDED, draw.choice([0, 2, 6])):
        names = ["single_word", "lstrip", "rstrip", "normalized", "special"]
        flags = {name: draw.random() < 0.3 for name in names}
        # `tokenizers` is not repeatable where two tokens are normalized to one, or one to none,
        # and it panics at a token of white space that an earlier one has stripped.
        form = reference.normalizer.normalize_str(content)
        flags["normalized"] &= form not in normal_forms
        flags["lstrip"] &= bool(content.strip() and form.strip())
        normal_forms.add(form)
        reference.add_tokens([AddedToken(content, **flags)])
    return Reference.from_str(reference.to_str())


@pytest.fixture
def load(tenon, tmp_path):
    def converted(reference: Reference) -> Tokenizer:
        reference.save(str(tmp_path / "tokenizer.json"))
        save_tiny_model(tmp_path, reference.get_vocab_size() + 1)
        tenon("convert", tmp_path, tmp_path / "model.gguf", "f32")
        return Tokenizer(tmp_path / "model.gguf")

    return converted


@pytest.mark.parametrize("seed", range(int(os.environ.get("TENON_TEST_SEEDS", "150"))))
def test_drawn(load, charsmap, seed):
    draw = random.Random(seed)
    reference = draw_tokenizer(draw, charsmap)
    tokenizer = load(reference)
    layout = json.loads(reference.to_str())
    shown = {key: layout[key] for key in ("pre_tokenizer", "added_tokens", "normalizer")}
    for _ in range(60):
        text = text_of(draw, ADDED)
        ids = reference.encode(text).ids
        assert tokenizer.encode(text) == ids, (text, json.dumps(shown, ensure_ascii=False)[:1500])
        wanted = reference.decode(ids, skip_special_tokens=False)
        assert tokenizer.decode(ids) == wanted or "\ufffd" in wanted, text


STEPS = {
    "NFC": (N.NFC(), None),
    "NFKD": (N.NFKD(), None),
    "Lowercase": (N.Lowercase(), None),
    "StripAccents": (N.StripAccents(), None),
    "BertNormalizer": (N.BertNormalizer(), None),
    "Digits": (None, P.Digits(True)),
    "Punctuation": (None, P.Punctuation()),
    "Whitespace": (None, P.Whitespace()),
    "ByteLevel": (None, P.ByteLevel(False)),
    "cases": (None, P.Split(Regex(r"[\p{Lu}\p{Lt}\p{Lm}\p{M}]|\p{S}\p{L}"), "isolated")),
}


@pytest.mark.parametrize("name", STEPS)
def test_every_character(load, name):
    """Each stands after a letter, and again before a mark. Bytes merge with that letter unless cut."""
    normalizer, cutter = STEPS[name]
    alphabet = sorted(P.ByteLevel.alphabet())
    vocab = {piece: i for i, piece in enumerate([*alphabet, *("a" + x for x in alphabet)])}
    reference = Reference(models.BPE(vocab, [("a", x) for x in alphabet]))
    reference.normalizer = N.Sequence([normalizer] if normalizer else [])
    steps = [cutter] if cutter else []
    steps += [P.ByteLevel(False, use_regex=False)] * (name != "ByteLevel")
    reference.pre_tokenizer = P.Sequence(steps)
    tokenizer = load(reference)
    blocks = [*range(0, 0xD800, 64), *range(0xF900, 0x20040, 64), *range(0x2A6C0, 0x33500, 0x140)]
    for first in [*blocks, 0xE000, 0xE0000, 0xE0100]:
        text = "".join(f"a{chr(code)}a{chr(code)}\u0334 " for code in range(first, first + 64))
        assert tokenizer.encode(text) == reference.encode(text).ids, hex(first)
