import random

import pytest

from fuzz.properties import check_windows
from rubricator.classifier.reading.html.markup import MAX_TOKEN_BYTES
from rubricator.classifier.reading.html.page import WINDOW, read_html, read_page


def test_reading_in_windows_gives_the_text_of_reading_at_once():
    chance = random.Random(0)
    for _ in range(1500):
        check_windows(chance.randbytes(chance.randrange(120)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "shift_jis", "iso-2022-jp"])
@pytest.mark.parametrize("before", [3, 70])
def test_a_character_across_a_window_s_edge_stays_whole(encoding, before):
    text = "日本語の文章" * 20
    spaces = " " * (WINDOW // (1 + (encoding == "utf-16")) - before)

    assert (
        read_page((spaces + text).encode(encoding), f"text/html; charset={encoding}").text == text
    )


def test_a_picture_may_be_of_any_size_but_a_style_may_not():
    value = "x" * (MAX_TOKEN_BYTES + WINDOW)

    assert read_html(f'<img src="{value}" alt=a>b').text == "a b"
    assert "a tag of more than" in read_html(f'<img style="{value}">').unreadable
