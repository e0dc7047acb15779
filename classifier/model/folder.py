"""A model folder's description, readable without loading numpy or any array."""

import json
from pathlib import Path
from typing import Any

from rubricator.classifier.errors import ModelError

SHIPPED = Path(__file__).parents[1] / "shipped"
DESCRIPTION = "model.json"
FORMAT = 1


def damaged(folder: Path, cause: object) -> ModelError:
    return ModelError(f"{folder}: the model is damaged ({cause}). Copy or train it again.")


def unreadable(folder: Path, error: OSError) -> ModelError:
    """The fault is the system's, such as a permission or a limit, and not the model's."""
    return ModelError(f"{folder}: cannot read {error.filename or 'the model'}: {error.strerror}.")


def read_description(folder: Path) -> dict[str, Any]:
    try:
        description: dict[str, Any] = json.loads((folder / DESCRIPTION).read_bytes())
        version = description["format"]
    except (FileNotFoundError, NotADirectoryError) as error:
        raise ModelError(
            f"{folder}: not a model folder ({DESCRIPTION}: {error.strerror}). "
            "Give a folder that `rubricator train` made."
        ) from error
    except OSError as error:
        raise unreadable(folder, error) from error
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise damaged(folder, f"{DESCRIPTION} cannot be read") from error
    if version != FORMAT:
        raise ModelError(
            f"{folder}: the model has format {version!r} and this release reads format {FORMAT}. "
            "Upgrade Rubricator."
        )
    return description


def read_topics(folder: Path = SHIPPED) -> tuple[str, ...]:
    topics = read_description(folder).get("topics")
    if not isinstance(topics, list) or not all(isinstance(topic, str) for topic in topics):
        raise damaged(folder, f"{DESCRIPTION} lists no topics")
    return tuple(topics)
