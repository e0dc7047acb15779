"""The large multilingual model's vectors for word pieces and sentences. Only this needs torch."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

TEACHER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PIECES, SENTENCES = "pieces.npz", "sentences.npz"
_TOKENS_A_BATCH = 1536
_LONGEST_SENTENCE = 64
#: An interrupted run loses no more than this many sentences.
_SAVED_EVERY = 10_000

Embeddings = dict[str, NDArray[np.float16]]


class TeacherVectors(NamedTuple):
    pieces: list[str]
    piece_vectors: NDArray[np.float16]
    sentences: list[str]
    sentence_vectors: NDArray[np.float16]


def teacher_vectors(sentences: list[str], cache: Path) -> TeacherVectors:
    """This takes most of the recipe's time, so only what `cache` lacks is computed."""
    pieces, known = _load(cache / PIECES), _load(cache / SENTENCES)
    missing = [sentence for sentence in sentences if sentence not in known]
    if missing or not pieces:
        import torch
        from transformers import AutoModel, AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(TEACHER)
        model = AutoModel.from_pretrained(TEACHER)
        if not pieces:
            numbers = list(range(len(tokenizer)))
            alone = [[tokenizer.cls_token_id, number, tokenizer.sep_token_id] for number in numbers]
            pieces = _embed(model, tokenizer.convert_ids_to_tokens(numbers), alone)
            save_embeddings(pieces, cache / PIECES)
        # In bytes it takes two thirds of the time, and its errors average out over many sentences.
        plan = {torch.nn.Linear: torch.ao.quantization.per_channel_dynamic_qconfig}
        model = torch.ao.quantization.quantize_dynamic(model, plan, dtype=torch.qint8)
        for start in range(0, len(missing), _SAVED_EVERY):
            texts = missing[start : start + _SAVED_EVERY]
            tokens = tokenizer(texts, truncation=True, max_length=_LONGEST_SENTENCE)["input_ids"]
            known |= _embed(model, texts, tokens)
            save_embeddings(known, cache / SENTENCES)
    of_sentences = np.array([known[sentence] for sentence in sentences])
    return TeacherVectors(list(pieces), np.array(list(pieces.values())), sentences, of_sentences)


def save_embeddings(embeddings: Embeddings, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    texts, draft = json.dumps(list(embeddings)).encode(), path.with_suffix(".new.npz")
    np.savez(draft, texts=texts, vectors=np.array(list(embeddings.values())))
    draft.replace(path)


def _load(path: Path) -> Embeddings:
    if not path.exists():
        return {}
    with np.load(path) as arrays:
        return dict(zip(json.loads(arrays["texts"].item()), arrays["vectors"], strict=True))


def _embed(model: Any, texts: Sequence[str], tokens: Sequence[list[int]]) -> Embeddings:
    """Mean of the last layer. Texts of one length go together, so none is padded."""
    import torch

    by_length = defaultdict(list)
    for number, own in enumerate(tokens):
        by_length[len(own)].append(number)
    vectors = np.empty((len(texts), model.config.hidden_size), np.float16)
    with torch.inference_mode():
        for length, numbers in by_length.items():
            size = _TOKENS_A_BATCH // length
            for start in range(0, len(numbers), size):
                batch = numbers[start : start + size]
                states = model(input_ids=torch.tensor([tokens[number] for number in batch]))
                vectors[batch] = states.last_hidden_state.mean(1).numpy()
    return dict(zip(texts, vectors, strict=True))
