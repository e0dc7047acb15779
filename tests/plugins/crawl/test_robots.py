import pytest

from rubricator.plugins.crawl.robots import Robots

ALL = "User-agent: *\n"


@pytest.mark.parametrize(
    ("text", "path", "allowed"),
    [
        ("User-agent: Rub\nDisallow: /", "/a", True),
        ("User-agent: Rubricator-News\nDisallow: /", "/a", True),
        (f"User-agent: Rub\nAllow: /\n{ALL}Disallow: /", "/a", False),
        (f"USER-AGENT: rubricator/1.0\rDisallow:\r{ALL}Disallow: /", "/a", True),
        ("User-agent: rubricator\nSitemap: /s\nUser-agent: b\nDisallow: /a # why", "/a", False),
        (f"{ALL}Disallow: /a\nUser-agent: b\nDisallow: /\n{ALL}Disallow: /b", "/b", False),
        (f"{ALL}Disallow: /d/\nAllow: /d/index.html", "/d/", False),
        (f"{ALL}Disallow: /d/\nAllow: /d/index.html", "/d/index.html", True),
        (f"{ALL}Disallow: /a\nAllow: /a", "/a", True),
        (f"{ALL}Disallow: /*.php$", "/a.php", False),
        (f"{ALL}Disallow: /*.php$", "/a.php?b", True),
        (f"{ALL}Disallow: /ü/%62", "/%c3%bc/b", False),
        (f"{ALL}Disallow: /a%2Fb", "/a/b", True),
        (f"{ALL}Disallow: /a-%2A", "/a-*", False),
        ("Disallow: /", "/a", True),
    ],
)
def test_rules_are_read_as_rfc_9309_says(text, path, allowed):
    assert Robots(text.encode(), "Rubricator").allows(path) is allowed
