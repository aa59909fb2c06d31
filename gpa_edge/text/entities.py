"""Names of people and places in lines of text, by `dslim/bert-base-NER`."""

import re
import shutil
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gpa_edge.engines.base import Engine, Network
from gpa_edge.published import cached_file, cached_graph
from gpa_edge.storage import package_key
from gpa_edge.weights import catalog
from gpa_edge.weights.store import WeightStore

TOKENS = 64
#: The network's labels are O, then the start and the inside of MISC, PER, ORG and LOC.
_LABELS = 9
_COLUMNS = {"name": [3, 4], "location": [7, 8]}
_WORD = re.compile(r"[^\W\d_]{3,}")


def _word_pieces(vocabulary: Path) -> Any:
    """BERT's cased tokenizer."""
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

    ids = {piece: number for number, piece in enumerate(vocabulary.read_text("utf-8").splitlines())}
    tokenizer: Any = Tokenizer(models.WordPiece(ids, unk_token="[UNK]", max_input_chars_per_word=100))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    # Version 1 needs this step. Beside `transformers`, pip installs an earlier one, which lacks it.
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


class Entities:
    """The weights are fetched at once. The network, 340 MB, is loaded when there are first words to read."""

    def __init__(self, engine: Engine, store: WeightStore) -> None:
        self._engine, self._store = engine, store
        key = catalog.NER.sha256
        vocabulary = cached_file(
            "vocab.txt", key, lambda to: shutil.copyfile(store.fetch(catalog.NER_VOCABULARY)[0], to)
        )
        self._tokenizer = _word_pieces(vocabulary)
        self._table = np.load(cached_file("words.npy", key, self._write_table), mmap_mode="r")
        self._graph = cached_graph("entities", (key, TOKENS, package_key("text/bert.py")), self._write_graph)
        self._network: Network | None = None
        self._lock = threading.Lock()

    def find(self, texts: Sequence[str]) -> list[dict[str, float]]:
        """For each text, the probability that it holds a `name`, and a `location`."""
        found = [dict.fromkeys(_COLUMNS, 0.0) for _ in texts]
        for window in self._windows(texts):
            labels = self.labels([token for token, _ in window])
            for odds, (_, owner) in zip(labels, window, strict=True):
                if owner is not None:
                    found[owner] = {k: max(found[owner][k], float(odds[c].sum())) for k, c in _COLUMNS.items()}
        return found

    def labels(self, tokens: Sequence[int]) -> np.ndarray:
        """tokens x 9 probabilities, for at most `TOKENS` - 2 tokens."""
        ids = [self._tokenizer.token_to_id("[CLS]"), *tokens, self._tokenizer.token_to_id("[SEP]")]
        words = np.asarray(self._table[np.pad(ids, (0, TOKENS - len(ids)))])
        padding = (np.arange(TOKENS) >= len(ids)).astype(np.float32)
        with self._lock:
            self._network = self._network or self._engine.load(self._graph, "fp32", ["labels"])
        outputs = self._network.run({"words": words[None], "padding": padding[None, None, None]})
        return outputs["labels"][0, 1 : len(ids) - 1]

    def _windows(self, texts: Sequence[str]) -> Iterator[list[tuple[int, int | None]]]:
        """Tokens, each with the number of the text if it starts one of that text's words."""
        window: list[tuple[int, int | None]] = []
        for number, text in enumerate(texts):
            if not _WORD.search(text):
                continue
            # The network learned from news, where capitals mean a headline or an acronym.
            text = _WORD.sub(lambda word: word[0].title() if word[0].isupper() else word[0], text)
            pieces = self._tokenizer.encode(f"{text} .", add_special_tokens=False).ids
            if window and len(window) + len(pieces) > TOKENS - 2:
                yield window
                window = []
            for token in pieces:
                if len(window) == TOKENS - 2:
                    yield window
                    window = []
                window.append((token, number if self._tokenizer.id_to_token(token).isalpha() else None))
        if window:
            yield window

    def _write_table(self, to: Path) -> None:
        from safetensors import safe_open

        with safe_open(self._store.fetch(catalog.NER)[0], "np") as tensors, to.open("wb") as file:
            np.save(file, tensors.get_tensor("bert.embeddings.word_embeddings.weight"))

    def _write_graph(self, to: Path) -> None:
        import onnx_ir as ir

        from gpa_edge.export.graphs import read_weights
        from gpa_edge.text.bert import bert_graph

        ir.save(bert_graph(read_weights(self._store.fetch(catalog.NER)[0]), TOKENS, _LABELS), to, format="protobuf")
