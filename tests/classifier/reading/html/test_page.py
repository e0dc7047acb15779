import encodings

import pytest

from rubricator.classifier.document import BLOCK, HEADING, LIST_ITEM, TABLE_CELL
from rubricator.classifier.reading.html.page import read_html, read_page
from rubricator.classifier.reading.links import PAGE_LINKS
from rubricator.classifier.reading.streams import MAX_TEXT_BYTES

URL = "https://example.org/news/2026/story.html?page=2"
ARTICLE = "<p>" + "The story goes on for a while. " * 10


def test_title_description_text_and_alt_text_are_read():
    page = read_html(
        "<title>Fish &amp;\n chips</title><meta name=Description content='Where to eat'>"
        "<meta property=og:description content=Again><meta name=robots content=no>"
        "<p>Try<img alt='a plate'>this<svg><title>An icon</title></svg>"
    )

    assert (page.title, page.description) == ("Fish & chips", "Where to eat. Again")
    assert page.text == "Try a plate this"


def test_units_are_marked_by_kind():
    page = read_html(
        "<h2><div>Menu</div></h2><p>One<br>Two</p>Three<ul><li><p>Soup<li>Pie</ul>"
        "<table><tr><th>Dish<td>Price</table>End"
    )

    assert page.text == (
        f"{HEADING}Menu{BLOCK}One{BLOCK}Two{BLOCK}Three{LIST_ITEM}Soup{LIST_ITEM}Pie"
        f"{TABLE_CELL}Dish{TABLE_CELL}Price{BLOCK}End"
    )


@pytest.mark.parametrize(
    "html",
    [
        "a <b>ca</b>si<span>n</span><x-y>o</x-y> night",
        "a ca<!-- x -->si<wbr>no\n\t night",
        "a ca<span hidden>zzz</span>si<div style='display:none'>zzz</div>no night",
        "a ca<font style='font-size:0'>zzz</font>si<img alt=''>no&nbsp;night",
        "a &#99;&#x61;s&#105no <a href=/x>ni</a>ght",
        "a ca\0si<td>no\x1cnight",
    ],
)
def test_inline_markup_splits_no_word(html):
    assert read_html(html).text == "a casino night"


def test_a_picture_in_a_cell_with_no_font_size_keeps_its_alt_text():
    assert read_html("<div style='font-size:0'><img alt=Sale>").text == "Sale"


def test_links_that_touch_are_two_words():
    assert read_html("<a href=/>Home</a><a href=/a>About</a>").text == "Home About"


def test_character_references_are_decoded_as_browsers_do():
    page = read_html(
        "caf&eacute; &copy2026 &notit; &#151; &#x1F600; &#0; &#99999999999; &no; a&b &#"
        "<a href='/?a=1&copy=2&amp;b'></a>",
        URL,
    )

    assert page.text == "café ©2026 ¬it; — 😀 � � &no; a&b &#"
    assert page.links == ("https://example.org/?a=1&copy=2&b",)


def test_an_invisible_character_is_kept_inside_a_word_but_not_as_padding():
    assert read_html("ca\u200b\u200bsino" + "&zwnj;&nbsp;" * 50 + "x").text == "ca\u200bsino x"


@pytest.mark.parametrize(
    "code",
    [
        "<script>var tags = ['casino', '<p>poker</p>'];</script>",
        "<SCRIPT type=x>casino</scripts></SCRIPT >",
        "<script><!-- document.write('<script>casino</script>poker') --></script>",
        "<style>.casino {}</style>",
        "<svg><style><![CDATA[.casino {}]]></style><script>poker</script></svg>",
        "<!-- casino > poker -->",
        "<iframe>casino</iframe>",
        "<i title='casino > poker'></i>",
    ],
)
def test_scripts_styles_and_comments_are_never_text(code):
    page = read_html(f"<p>Apple {code}cake")

    assert (page.text, page.margins, page.hidden) == ("Apple cake", "", "")


@pytest.mark.parametrize(
    "trick",
    [
        "<!-->",
        "<!-- --!>",
        "<script><!--</script>",
        "<script/><!--</script>",
        "<noscript><!--</noscript>",
        "<noscript><table></noscript>",
        "<textarea><!--</textarea>",
        "<svg><style/></svg>",
        "<svg><style></svg>",
        "<svg><script></p>",
        "<svg><iframe><br>",
        "<math></svg><title><dl>",
        "<svg><foreignObject><p></p></foreignObject><style><p>",
        "<svg><text><![CDATA[",
        "<p hidden><div>",
        "<ul><li hidden><li>",
        "<table><tr><td hidden><td>",
        "<table hidden>",
        "<td hidden>",
        "<img hidden>",
        "<body style='display:none'>",
        "<div hidden>" + "<font>" * 500 + "</div>",
        "<div style='display:none;display:block'>",
        "<div style='color:red' style='display:none'>",
        "<div style='font-size:0'><p style='font-size:14px'>",
        "<div style='visibility:hidden'><p style='visibility:visible'>",
        "<div style='font-size:0'><p style='font:bold 14px serif'>",
        "<div style='height:0'>",
        "</body></html>",
    ],
    ids=lambda trick: trick[:50],
)
def test_what_a_browser_shows_is_text(trick):
    assert read_html(trick + "casino").text.endswith("casino")


@pytest.mark.parametrize(
    "opening",
    [
        "<div hidden>",
        "<div style='color:red; DISPLAY : None !important'>",
        "<div style='visibility:hidden'>",
        "<div style='opacity:0'>",
        "<div style='font-size:0px'><b style='font-size:2em'>",
        "<div style='font-size:1px'>",
        "<div style='max-height:0;overflow:hidden'>",
        "<div style='position:absolute;left:-9999px'>",
        "<div><template>",
        "<div><noscript>unseen</noscript></div><div hidden>",
    ],
)
def test_hidden_text_is_kept_apart(opening):
    page = read_html(f"<p>Seen</p>{opening}<div>unseen</div></div><p>too")

    assert page.text == f"Seen{BLOCK}too"
    assert set(page.hidden.split()) == {"unseen"}


@pytest.mark.parametrize(
    "margin",
    [
        "<nav>%s</nav>",
        "<header>%s</header>",
        "<footer><p>%s</footer>",
        "<aside>%s</aside>",
        "<div role=navigation>%s</div>",
        "<div class='open Cookie-Banner'><div>%s</div></div>",
        "<select><option>%s</select>",
    ],
)
def test_menus_and_banners_are_margins(margin):
    page = read_html(margin % "Accept" + ARTICLE)

    assert page.margins.strip() == "Accept"
    assert page.text.startswith("The story")


@pytest.mark.parametrize(
    "html",
    [
        f"<header>{ARTICLE}</header>Imprint",
        f"<nav><main>{ARTICLE}</main></nav>",
        f"<article><header>{ARTICLE}</header>{ARTICLE}</article>",
        f"<div class='has-sidebar tag-cookies'>{ARTICLE}</div>{ARTICLE}",
    ],
    ids=["wrapped", "main", "headline", "class"],
)
def test_content_is_not_taken_for_a_margin(html):
    page = read_html(html)

    assert "The story" in page.text
    assert page.margins == ""


def test_a_long_menu_is_not_taken_for_content():
    assert read_html("<nav>" + "<a href=/a>Section</a>" * 200).text == ""


@pytest.mark.parametrize(
    ("href", "link"),
    [
        ("next.html#top", "https://example.org/news/2026/next.html"),
        ("../../../up", "https://example.org/up"),
        ("./", "https://example.org/news/2026/"),
        ("?page=3", "https://example.org/news/2026/story.html?page=3"),
        (" /root\n", "https://example.org/root"),
        ("//example.com/a", "https://example.com/a"),
        ("\\\\example.com\\a", "https://example.com/a"),
        ("HTTP://example.com/", "http://example.com/"),
        ("http://exam\nple.com/", "http://example.com/"),
        ("http://пример.рф/", "http://пример.рф/"),
    ],
)
def test_links_are_made_absolute(href, link):
    assert read_html(f'<a href="{href}">x</a>', URL).links == (link,)


def test_the_base_element_outranks_the_url():
    page = read_html("<a href=a></a><base href=//example.com/b/><base href=/no/>", URL)

    assert page.links == ("https://example.com/b/a",)


def test_links_to_no_page_are_left_out_and_take_no_place_in_the_sample():
    others = "".join(f"<a href=#{n}></a><a href=mailto:{n}@example.org></a>" for n in range(500))

    page = read_html(f"<a href=/one></a>{others}<a href=javascript:go()></a><a href=/one>", URL)

    assert page.links == ("https://example.org/one",)


def test_many_links_are_sampled_from_the_whole_page():
    page = read_html("".join(f"<a href=/{n}>x</a>" for n in range(100_000)), URL)

    numbers = [int(link.rpartition("/")[2]) for link in page.links]
    assert len(numbers) == PAGE_LINKS
    assert sum(number < 50_000 for number in numbers) == PAGE_LINKS // 2


@pytest.mark.parametrize(
    ("text", "codec", "content_type", "head"),
    [
        ("Игровые автоматы", "cp1251", "text/html; charset=windows-1251", ""),
        ("Игровые автоматы", "koi8-r", "text/html", "<meta charset=koi8-r>"),
        ("Игровые автоматы на деньги без регистрации", "cp1251", "", ""),
        ("在线赌场真钱游戏", "gb18030", "text/html; charset=gb2312", ""),
        ("在线赌场真钱游戏", "utf-16", "text/html; charset=utf-8", ""),
        ("Glücksspiel", "utf-8-sig", "text/html; charset=latin1", ""),
        ("Glücksspiel", "utf-8", "text/html; charset=rot13", ""),
        ("Glücksspiel", "utf-8", "text/html", "<meta charset=iso-2022-kr>"),
    ],
)
def test_any_charset_is_read(text, codec, content_type, head):
    assert read_page(f"{head}<p>{text}".encode(codec), content_type).text == text


def test_plain_text_is_not_read_as_markup():
    assert read_page(b"<!-- casino", "Text/Plain").text == "<!-- casino"


def test_a_page_cut_at_any_byte_shows_no_markup():
    html = "<meta name=a><script>code()</script><!-- code --><p class='code'>Да".encode()

    for size in range(len(html)):
        assert "cod" not in read_page(html[:size], "text/html").text


@pytest.mark.parametrize(
    "padding",
    [
        *(" ", "&nbsp;", "\u200b", "<!-- -->", "<script>x</script>", "<script><!--</script>"),
        *("<p></p>", "<div>", "<b>", "</i>", "<table><tr><td>", "<svg>", "<script/>", "<li><ul>"),
        "<img alt=' '>",
    ],
)
def test_padding_and_unclosed_tags_do_not_hide_the_text(padding):
    page = read_html(padding * (3 * MAX_TEXT_BYTES // len(padding)) + "<p>casino")

    assert page.text.strip() == "casino"
    assert not page.partial


def test_hidden_padding_does_not_use_up_the_room_for_text():
    page = read_html("<div hidden>" + "x " * MAX_TEXT_BYTES + "</div>casino")

    assert (page.text, page.partial) == ("casino", False)


def test_text_past_the_limit_is_set_aside_and_the_page_says_so():
    page = read_html("word " * MAX_TEXT_BYTES)

    assert page.partial
    assert len(page.text) == pytest.approx(MAX_TEXT_BYTES, rel=0.1)
    assert "".join((page.text, *page.rest)).count("word") == MAX_TEXT_BYTES


@pytest.mark.parametrize("label", ["x{}", '"y{}"'])
def test_made_up_charsets_leave_nothing_behind(label):
    remembered = len(encodings._cache)

    for number in range(200):
        page = read_page("Glücksspiel".encode(), f"text/html; Charset={label.format(number)}")
        assert page.text == "Glücksspiel"

    assert len(encodings._cache) < remembered + 10
