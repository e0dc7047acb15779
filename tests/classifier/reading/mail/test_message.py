import base64
import encodings
from email.message import EmailMessage

import pytest

from rubricator.classifier.document import Kind
from rubricator.classifier.reading.links import MAX_MAIL_LINKS
from rubricator.classifier.reading.mail.message import MAX_ENCODED_DEPTH, read_mail
from rubricator.classifier.reading.mail.mime import MAX_PARTS

OFFER = "Claim your casino bonus today, with one hundred free spins."
INNOCENT = "Minutes from Tuesday's meeting about the library budget follow."
ENCODED_OFFER = b"Content-Transfer-Encoding: base64\n\n" + base64.encodebytes(OFFER.encode())
ARMOUR = "Version: 2\n\n" + ("hQEMA1b2" * 8 + "\n") * 4 + "c3Rv\n=AbCd\n"


def part(body, content_type="text/plain", fields=""):
    return f"Content-Type: {content_type}\n{fields}\n{body}\n".encode()


def multipart(*parts, subtype="mixed", boundary="b"):
    line = f"--{boundary}\n".encode()
    head = f'Content-Type: multipart/{subtype};\n boundary="{boundary}"\n\nPreamble\n'.encode()
    return head + line + line.join(parts) + f"--{boundary}--\nEpilogue\n".encode()


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
def test_a_message_written_by_the_standard_library_is_read(newline):
    message = EmailMessage()
    message["Subject"] = "Счёт за март и очень длинная тема, которая не влезет в строку 三月"
    message["From"] = "Бухгалтерия <Billing@Example.org>"
    message["Reply-To"] = "other@example.com"
    message.set_content("Здравствуйте! Счёт здесь: https://example.org/bill", cte="base64")
    message.add_attachment(b"\0" * 99, "application", "pdf", filename="счёт " * 9 + "3.pdf")

    document = read_mail(message.as_bytes().replace(b"\n", newline))

    assert (document.kind, document.title) == (Kind.MAIL, message["Subject"])
    assert document.text == "Здравствуйте! Счёт здесь: example.org"
    assert document.links == ("https://example.org/bill",)
    facts = document.mail
    assert (facts.sender_name, facts.sender_address) == ("Бухгалтерия", "billing@example.org")
    assert facts.reply_to == "other@example.com"
    assert facts.attachments == ("счёт " * 9 + "3.pdf",)
    assert not (document.partial or facts.encrypted)


@pytest.mark.parametrize(
    ("field", "subject"),
    [
        (b"=?utf-8?b?0A==?=\n =?utf-8?b?lNCw?= ok", "Да ok"),
        (b"=?ISO-8859-1*de?Q?Gr=FC=DFe_an?= alle", "Grüße an alle"),
        (b"=?unknown?q?caf=C3=A9?=", "café"),
        (b"=?utf-8?q?a=0Ab=1Bc=00?=", "a b c"),
        ("Grüße".encode(), "Grüße"),
        ("Привет".encode("koi8-r"), "Привет"),
        ("突然です".encode("iso-2022-jp"), "突然です"),
    ],
)
def test_subjects_are_decoded(field, subject):
    raw = b"Subject: " + field + b"\n" + part("", "text/plain; charset=koi8-r")

    assert read_mail(raw).title == subject


@pytest.mark.parametrize(
    ("field", "name", "address"),
    [
        ("a@example.org", "", "a@example.org"),
        ("a@example.org (Sales)", "Sales", "a@example.org"),
        ('"Bank <help@bank.example>" <a@example.org>', "Bank <help@bank.example>", "a@example.org"),
        ("=?utf-8?q?=3Cb=40bank.example=3E?= <a@example.org>", "<b@bank.example>", "a@example.org"),
        ("(<help@bank.example>) a@example.org", "(<help@bank.example>)", "a@example.org"),
        ("Sales, Europe <a@example.org>, b@example.org", "Sales, Europe", "a@example.org"),
        ("почта@пример.рф", "", "почта@пример.рф"),
        ("Nobody", "Nobody", ""),
    ],
)
def test_the_senders_address_is_told_from_the_name(field, name, address):
    facts = read_mail(f"From: {field}\n\n".encode()).mail

    assert (facts.sender_name, facts.sender_address) == (name, address)


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        ("Игровые автоматы", "koi8-r", "KOI8-R"),
        ("在线赌场", "gb18030", '"gb2312"'),
        ("카지노", "iso2022_kr", "iso-2022-kr"),
        ("Frösche", "utf-7", "utf-7"),
        ("Frösche", "utf-16", "utf-16"),
        ("Frösche", "utf-16", "utf-8"),
        ("Frösche", "utf-8", "us-ascii"),
        ("Frösche", "utf-8", "rot13"),
        ("Frösche", "utf-8", "iso-2022-cn"),
        ("Frösche <meta", "utf-8", ""),
        ("Frösche", "utf-8", "unknown-8bit"),
    ],
)
def test_any_charset_is_read(text, codec, label):
    body = base64.b64encode(text.encode(codec)).decode()
    raw = part(body, f"text/plain; charset={label}", "Content-Transfer-Encoding: BASE64\n")

    assert read_mail(raw).text == text


def test_made_up_charsets_leave_nothing_behind():
    remembered = len(encodings._cache)

    read_mail(multipart(*(part("Hi", f"text/plain; charset=x{n}") for n in range(500))))

    assert len(encodings._cache) < remembered + 10


def test_alternatives_that_agree_count_once():
    html = part(f"<p><b>{OFFER}</b>", "text/html")
    related = multipart(html, part("GIF89a", "image/gif"), subtype="related", boundary="bb")

    document = read_mail(multipart(part(OFFER), related, subtype="alternative"))

    assert (document.text, document.hidden) == (OFFER, "")


@pytest.mark.parametrize("order", [1, -1])
def test_an_innocent_text_part_does_not_hide_the_html(order):
    choices = [part(INNOCENT * 50), part(OFFER, "text/html")][::order]

    document = read_mail(multipart(*choices, subtype="alternative"))

    assert document.text == OFFER
    assert INNOCENT in document.hidden


def test_the_text_part_stands_in_for_html_that_is_only_a_picture():
    raw = multipart(part(OFFER), part("<img src=a alt=Hi>", "text/html"), subtype="alternative")

    assert OFFER in read_mail(raw).text


def test_anchors_pair_shown_text_with_target():
    html = (
        "<footer><a href='http://evil.example/?a&amp;b'>www.<b>bank</b>.example</a> or "
        "<a href=mailto:a@example.org>write</a><p hidden>filler</footer>"
    )

    document = read_mail(part(html, "text/html"))

    assert document.mail.anchors == (("www.bank.example", "http://evil.example/?a&b"),)
    assert "http://evil.example/?a&b" in document.links
    assert (document.text, document.hidden) == ("bank.example or write", "filler")


def forwarded_in_base64(raw):
    encoding = "Content-Transfer-Encoding: base64\n"
    return part(base64.encodebytes(raw).decode(), "message/rfc822", encoding)


@pytest.mark.parametrize(
    "forward",
    [
        lambda inner: b"Content-Type: message/rfc822\n\n" + inner,
        forwarded_in_base64,
        lambda inner: b"Content-Type: application/octet-stream; name=a.eml\n\n" + inner,
        lambda inner: multipart(b"\n" + inner, subtype="digest", boundary="digest"),
    ],
)
def test_forwarded_messages_are_read(forward):
    inner = b"From: x@example.com\nSubject: Bonus\n" + multipart(ENCODED_OFFER, boundary="in")
    outer = b"From: a@example.org\nSubject: Fwd\n" + multipart(part("Look"), forward(inner))

    document = read_mail(outer)

    assert (document.title, document.mail.sender_address) == ("Fwd", "a@example.org")
    assert document.text.split() == ["Look", "Bonus", *OFFER.split()]


def test_attached_text_is_kept_apart_unless_it_is_all_there_is():
    attached = part(
        f"<form action=http://evil.example/><p>{OFFER}",
        "application/octet-stream",
        "Content-Disposition: attachment; filename=Invoice.HTML\n",
    )

    with_body = read_mail(multipart(part(INNOCENT), attached))

    assert (with_body.text, with_body.margins) == (INNOCENT, OFFER)
    assert with_body.links == ("http://evil.example/",)
    assert read_mail(multipart(attached)).text == OFFER


def armoured(kind, content=ARMOUR):
    return f"-----BEGIN PGP {kind}-----\n{content}-----END PGP {kind}-----\n"


@pytest.mark.parametrize(
    "raw",
    [
        part(armoured("MESSAGE")),
        part("MIAGCSqG", "application/pkcs7-mime; smime-type=enveloped-data; name=smime.p7m"),
        multipart(
            part("Version: 1", "application/pgp-encrypted"),
            part(armoured("MESSAGE"), "application/octet-stream; name=encrypted.asc"),
            subtype="encrypted",
        ),
    ],
    ids=["inline", "S/MIME", "PGP/MIME"],
)
def test_encrypted_mail_has_no_text(raw):
    document = read_mail(raw)

    assert (document.text, document.mail.attachments, document.mail.encrypted) == ("", (), True)


def test_a_signature_is_not_text():
    signed = f"-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n{INNOCENT}\n"

    document = read_mail(part(signed + armoured("SIGNATURE")))

    assert (document.text, document.mail.encrypted) == (INNOCENT, False)


def nested(depth):
    levels = (f"Content-Type: multipart/mixed; boundary={n}\n\n--{n}\n" for n in range(depth))
    return "".join(levels).encode() + ENCODED_OFFER


WAYS_ROUND = {
    "no Content-Type": f"Subject: x\n\n{OFFER}".encode(),
    "no Content-Type on HTML": f"Subject: x\n\n<div>{OFFER.replace('si', 's<b>i')}".encode(),
    "no header": OFFER.encode(),
    "no blank line": f"Subject: x\n{OFFER}".encode(),
    "text in the header": f"Subject: x\n{OFFER}\nTo: y\n\nHi".encode(),
    "broken line in the header": b"Subject: x\nbroken\n" + ENCODED_OFFER,
    "mbox line": b"From a@example.org Tue Mar  3 09:15:00 2026\n" + ENCODED_OFFER,
    "two MIME-Versions": b"MIME-Version: 1.0\nMIME-Version: 1.0\n" + multipart(ENCODED_OFFER),
    "two types": b"Content-Type: image/png\n" + part(OFFER),
    "invalid type": part(OFFER, "text"),
    "parameter ending in *": part(OFFER, "text/plain; charset*"),
    "empty starred parameter": part(OFFER, "text/plain; charset*=; name*0*"),
    "boundary that never appears": part(OFFER, "multipart/mixed; boundary=gone"),
    "no boundary": part(OFFER, "multipart/mixed"),
    "no last boundary": multipart(ENCODED_OFFER).partition(b"--b--")[0],
    "boundary with a colon": multipart(b"X: y\n", ENCODED_OFFER, boundary="a:b"),
    "boundary used twice": multipart(multipart(part("Hi")), ENCODED_OFFER),
    "inner part left open": multipart(nested(2).replace(ENCODED_OFFER, b"\n"), ENCODED_OFFER),
    "damaged base64": ENCODED_OFFER.replace(b"IHlv", b"I!H\xfflv").rstrip(b"=\n"),
    "base64 in pieces": b"Content-Transfer-Encoding: base64\n\nQw==\n"
    + base64.b64encode(OFFER[1:].encode()),
    "armour round words": part(armoured("MESSAGE", OFFER + "\n")),
    "claims to be encrypted": multipart(ENCODED_OFFER, subtype="encrypted"),
    "comment after the boundary": multipart(ENCODED_OFFER).replace(b'"b"', b"b (c)"),
    "boundary in a comment": multipart(ENCODED_OFFER).replace(b"mixed;", b"mixed; ( boundary=c;)"),
    "brackets in the boundary": multipart(ENCODED_OFFER, boundary="a(b)").replace(b'"', b""),
    "nested comment": multipart(ENCODED_OFFER).replace(b"multipart", b"((a)) multipart"),
    "unused boundary": multipart(ENCODED_OFFER).replace(b"mixed;", b"mixed; boundary=c;"),
    "plain, then multipart": b"Content-Type: text/plain\n" + multipart(ENCODED_OFFER),
    "two multiparts": b"Content-Type: multipart/mixed; boundary=c\n" + multipart(ENCODED_OFFER),
    "encoding in a comment": part(OFFER, fields="Content-Transfer-Encoding: 7bit (base64)\n"),
    "two encodings": b"Content-Transfer-Encoding: 7bit\n" + ENCODED_OFFER,
    "flowed inside a word": part(
        OFFER.replace("si", "s \ni"), "text/plain; format=flowed; delsp=yes"
    ),
    "JIS escape": part("\x1b$B " + OFFER),
    "huge header": b"X-Pad: " + b"x\n " * 10**6 + b"\n" + ENCODED_OFFER,
    "huge Content-Type": b"Content-Type:" + b" \n" * 10**5 + multipart(ENCODED_OFFER)[13:],
    "many fields": b"Subject: x\n" * 10**5 + ENCODED_OFFER,
    "white space": part(" \n" * 3 * 10**6 + OFFER),
    "empty parts": multipart(*[b"\n"] * 5000, ENCODED_OFFER),
    "large attachment": multipart(part("QUJD\n" * 2 * 10**6, "image/png"), ENCODED_OFFER),
    "15,000 levels": nested(15_000),
    "15,000 forwards": b"Content-Type: message/rfc822\n\n" * 15_000 + ENCODED_OFFER,
}


@pytest.mark.parametrize("name", WAYS_ROUND)
def test_odd_or_padded_mail_is_read_in_full(name):
    document = read_mail(WAYS_ROUND[name])

    assert OFFER in document.text
    assert not (document.partial or document.unreadable)


def test_padding_a_content_type_does_not_hide_its_boundary():
    raw = multipart(ENCODED_OFFER).replace(b"mixed;", b"mixed;" + b" a=b;" * 20_000)

    assert read_mail(raw).text == OFFER


def test_past_the_limit_on_parts_the_rest_is_read_as_text():
    document = read_mail(multipart(*[part("")] * 10 * MAX_PARTS, part(OFFER)))

    assert document.text.startswith(OFFER)
    assert document.partial


def test_encoded_forwards_stop_at_their_limit():
    raw = part(OFFER)
    for _ in range(MAX_ENCODED_DEPTH):
        raw = forwarded_in_base64(raw)

    assert read_mail(raw).text == OFFER
    assert read_mail(forwarded_in_base64(raw)).partial


def test_a_flood_of_links_does_not_bury_another_host():
    flood = [f"http://example.org/{n}" for n in range(50_000)]

    document = read_mail(part("\n".join([*flood, "http://evil.example/", *flood])))

    assert "http://evil.example/" in document.links
    assert (len(document.links), document.partial) == (MAX_MAIL_LINKS, True)


@pytest.mark.parametrize("label", ["us-ascii", "iso-8859-1", "utf-8", ""])
@pytest.mark.parametrize("subtype", ["plain", "html"])
def test_iso_2022_jp_is_read_under_any_label(label, subtype):
    text = "オンラインカジノ 100 ボーナス"

    raw = part(text.encode("iso-2022-jp").decode(), f"text/{subtype}; charset={label}")

    assert read_mail(raw).text == text


def alternatives(*parts, boundary="b"):
    return multipart(*parts, subtype="alternative", boundary=boundary)


NEVER_SHOWN = {
    "unknown type": alternatives(part(OFFER), part(INNOCENT, "text/x-unknown")),
    "AMP": alternatives(part(OFFER, "text/html"), part(INNOCENT, "text/x-amp-html")),
    "file": alternatives(part(OFFER), part(INNOCENT, "application/x-other; name=a.html")),
    "nested": alternatives(alternatives(part(INNOCENT), boundary="c"), part(OFFER, "text/html")),
    "forwarded": alternatives(forwarded_in_base64(part(INNOCENT)), part(OFFER, "text/html")),
    "related": multipart(part(OFFER, "text/html"), part(INNOCENT, "text/html"), subtype="related"),
    "before the root": multipart(
        part(INNOCENT), part(OFFER, fields="Content-ID: <a>\n"), subtype='related; start="<a>"'
    ),
}


@pytest.mark.parametrize("name", NEVER_SHOWN)
def test_a_part_that_programs_do_not_show_is_not_the_text(name):
    assert read_mail(NEVER_SHOWN[name]).text == OFFER


def deeply_forwarded():
    raw = ENCODED_OFFER
    for _ in range(MAX_ENCODED_DEPTH + 1):
        raw = forwarded_in_base64(raw)
    return raw


LONG = "Minutes of the meeting. " * 80_000
ATTACHED = "Content-Disposition: attachment\n"
EXHAUSTING = {
    "parts": lambda: multipart(*[b"\n"] * MAX_PARTS, ENCODED_OFFER),
    "comments": lambda: multipart(ENCODED_OFFER).replace(b"mixed;", b"mixed;" + b"(c)\n " * 40_000),
    "false boundaries": lambda: multipart(part("--bx\n" * 500_001, "image/png"), ENCODED_OFFER),
    "two boundaries": lambda: multipart(b"\n--c\n").replace(b"mixed;", b"mixed; boundary=c;"),
    "padding": lambda: ENCODED_OFFER.replace(b"\n\n", b"\n\n" + b"IA==" * 300_000),
    "forwards": deeply_forwarded,
    "alternatives": lambda: alternatives(*[part(LONG)] * 4, part(OFFER, "text/html")),
}
HONEST = {
    "long texts": lambda: multipart(*[part(LONG)] * 5),
    "long attachments": lambda: multipart(*[part(LONG, fields=ATTACHED)] * 5, part(INNOCENT)),
    "SQL dump": lambda: multipart(part(INNOCENT), part("-- row\n" * 600_000, fields=ATTACHED)),
    "digest": lambda: multipart(
        *[b"\nSubject: Minutes\n" + alternatives(part(INNOCENT), part(INNOCENT, "text/html"))]
        * 2000,
        subtype="digest",
        boundary="digest",
    ),
}


@pytest.mark.parametrize("name", EXHAUSTING)
def test_a_structure_that_exhausts_a_limit_is_unreadable(name):
    assert read_mail(EXHAUSTING[name]()).unreadable


@pytest.mark.parametrize("name", HONEST)
def test_a_large_honest_message_is_not(name):
    document = read_mail(HONEST[name]())

    assert "Minutes" in document.text
    assert not document.unreadable
