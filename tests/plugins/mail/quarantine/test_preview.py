from rubricator.plugins.mail.quarantine.preview import preview

TRAP = "http://trap.example/"


def links_of(html):
    return preview(f"Content-Type: text/html\r\n\r\n{html}".encode()).links


def test_every_text_of_a_target_is_listed_and_none_as_a_destination():
    texts = ["https://bank.example/login", "Log in at www.bank.example.", "Unsubscribe"]
    anchors = "".join(f'<a href="{TRAP}">{text}</a>' for text in texts * 2)

    assert links_of(f"{anchors} or https://help.example/a") == [
        *((text, TRAP) for text in texts),
        ("", "https://help.example/a"),
    ]


def test_a_link_that_leads_to_no_page_is_listed_with_its_true_target():
    shown, target = "https://bank.example/login", "mailto:desk@trap.example"

    assert links_of(f'<a href="{target}">{shown}</a>') == [(shown, target)]


def test_a_deceptive_link_is_not_lost_behind_hundreds_of_others():
    padding = "".join(f'<a href="http://a.example/{n}">more</a> ' for n in range(300))

    assert links_of(f'{padding}<a href="{TRAP}">bank.example</a>')[-1] == ("bank.example", TRAP)
