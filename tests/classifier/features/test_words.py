import math

import pytest

from rubricator.classifier.document import HEADING, Document, Kind, MailFacts
from rubricator.classifier.features.keys import key_of
from rubricator.classifier.features.terms import word_terms
from rubricator.classifier.features.words import Unit, split_words


def spelled(words, terms):
    return [words.spell(start, end) for start, end in zip(terms.starts, terms.ends, strict=True)]


def words_of(text="", **fields):
    words = split_words(Document(text=text, **fields))
    return spelled(words, words.terms)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hello, WORLD! It's", ["hello", "world", "it", "s"]),
        ("Ёлка и ЕЁ игрушки", ["елка", "и", "ее", "игрушки"]),
        ("Größe café", ["größe", "café"]),
        ("在线赌场，poker游戏", ["在线赌场", "poker", "游戏"]),
        ("call 555-1234", ["call", "000", "0000"]),
        ("$20 or 5%🎰", ["$", "00", "or", "0", "%", "🎰"]),
        ("ＣＡＳＩＮＯ", ["casino"]),
        (f"a {'x' * 31} token", ["a", "token"]),
        ("a\ud800b\0c\U0010ffff", ["a", "b", "c"]),
        (" ... ", []),
    ],
)
def test_words_are_folded_in_any_script(text, expected):
    assert words_of(text) == expected


@pytest.mark.parametrize(
    ("text", "plain", "disguises"),
    [
        ("c\u0430sin\u043e", "casino", [1, 0, 0]),
        ("\u043aa\u0437\u0438\u043do", "казино", [1, 0, 0]),
        ("ca\u200bsi\u00adno", "casino", [0, 1, 0]),
        ("𝐜𝐚𝐬𝐢𝐧𝐨", "casino", [0, 0, 1]),
        ("casino\u200b", "casino", [0, 0, 0]),
        ("сорок", "сорок", [0, 0, 0]),
        ("می\u200cخواهم", "میخواهم", [0, 0, 0]),
    ],
)
def test_disguised_word_is_the_plain_word_and_is_counted(text, plain, disguises):
    words = split_words(Document(text=text))

    assert words.terms.keys.tolist() == [key_of(plain)]
    assert words.disguises.tolist() == disguises


@pytest.mark.parametrize(
    ("units", "expected"),
    [
        (tuple(Unit), [0, 1, 1, 2, 3, 4]),
        ((Unit.BLOCK,), [0, 1, 1, 1, 2, 2]),
        ((Unit.HEADING,), [0, 1, 1, 1, 1, 2]),
        ((), [0, 1, 1, 1, 1, 1]),
    ],
)
def test_chosen_marks_start_units(units, expected):
    document = Document(title="title", text=f"example.org. next\nblock{HEADING}heading")

    assert split_words(document, units).terms.units.tolist() == expected


def test_title_outweighs_text_and_text_outweighs_margins():
    bag = split_words(Document(title="one", text="two", margins="three")).bag

    assert bag.counts[0] > bag.counts[1] > bag.counts[2]


def test_repeating_a_word_adds_only_a_logarithm_and_fades_no_later_word():
    once, often = (split_words(Document(text="pad " * n + "casino")).bag for n in (1, 1000))

    assert often.counts[0] == pytest.approx(1 + math.log(1000), abs=0.01)
    assert often.counts[1] == once.counts[1]


def test_hidden_text_counts_only_where_little_is_shown():
    assert "secret" in words_of("Loading", hidden="secret")
    assert "secret" not in words_of("shown " * 50, hidden="secret")
    assert "secret" not in words_of("Hello", hidden="secret", kind=Kind.MAIL)


def test_no_secret_or_address_becomes_a_word():
    url = "https://ann:hunter@www.chess.example/caf%C3%A9?token=secret#part"
    mail = MailFacts(sender_name="ann@example.org", attachments=("bill.pdf",))

    assert words_of(url=url) == ["chess", "café"]
    assert words_of(kind=Kind.MAIL, mail=mail) == ["bill", "pdf"]


def test_inflected_forms_share_their_prefix():
    words = split_words(Document(text="ставками ставки"))

    expected = ["ставками", "ставк", "ставки", "ставк"]
    assert word_terms(words).keys.tolist() == list(map(key_of, expected))


def test_chinese_is_counted_in_pairs_and_single_characters():
    words = split_words(Document(text="网上赌场"))

    assert spelled(words, word_terms(words)) == ["网上", "上赌", "赌场", "网", "上", "赌", "场"]


def test_pairs_of_words_stay_within_a_unit():
    words = split_words(Document(text="act now. Win"))

    assert spelled(words, word_terms(words, pairs=True)) == ["act", "now", "actnow", "win"]
