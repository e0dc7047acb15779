"""What the large multilingual model says of word pieces and sentences. It runs only here."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

TEACHER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_TOKENS_A_BATCH = 1536
_LONGEST_SENTENCE = 64


class TeacherVectors(NamedTuple):
    pieces: list[str]
    piece_vectors: NDArray[np.float16]
    sentences: list[str]
    sentence_vectors: NDArray[np.float16]


def teacher_teacher_vectors(sentences: list[str], cache: Path) -> TeacherVectors:
    """This takes most of the recipe's time, so the answers are kept in `cache`."""
    texts, vectors = cache / "teacher.json", cache / "teacher.npz"
    if not (texts.exists() and json.loads(texts.read_bytes())["sentences"] == sentences):
        teacher_vectors = _ask(sentences)
        cache.mkdir(parents=True, exist_ok=True)
        np.savez(
            vectors,
            pieces=teacher_vectors.piece_vectors,
            sentences=teacher_vectors.sentence_vectors,
        )
        texts.write_text(json.dumps({"pieces": teacher_vectors.pieces, "sentences": sentences}))
    with np.load(vectors) as arrays:
        pieces = json.loads(texts.read_bytes())["pieces"]
        return TeacherVectors(pieces, arrays["pieces"], sentences, arrays["sentences"])


def _ask(sentences: list[str]) -> TeacherVectors:
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(TEACHER), AutoModel.from_pretrained(TEACHER)
    numbers = list(range(len(tokenizer)))
    alone = [[tokenizer.cls_token_id, number, tokenizer.sep_token_id] for number in numbers]
    cut = tokenizer(sentences, truncation=True, max_length=_LONGEST_SENTENCE)["input_ids"]
    pieces = tokenizer.convert_ids_to_tokens(numbers)
    return TeacherVectors(pieces, _embed(model, alone), sentences, _embed(_quantised(model), cut))


def _quantised(model: Any) -> Any:
    """In bytes it takes half the time, and its errors average out over many sentences."""
    import torch

    plan = {torch.nn.Linear: torch.ao.quantization.per_channel_dynamic_qconfig}
    return torch.ao.quantization.quantize_dynamic(model, plan, dtype=torch.qint8)


def _embed(model: Any, texts: Sequence[list[int]]) -> NDArray[np.float16]:
    """Mean of the last layer. Texts of one length go together, so none is padded."""
    import torch

    by_length = defaultdict(list)
    for number, text in enumerate(texts):
        by_length[len(text)].append(number)
    vectors = np.empty((len(texts), model.config.hidden_size), np.float16)
    with torch.inference_mode():
        for length, numbers in by_length.items():
            size = _TOKENS_A_BATCH // length
            for start in range(0, len(numbers), size):
                batch = numbers[start : start + size]
                states = model(input_ids=torch.tensor([texts[number] for number in batch]))
                vectors[batch] = states.last_hidden_state.mean(1).numpy()
    return vectors
