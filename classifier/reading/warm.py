"""Loading the compiled readers ahead of the first document."""

from rubricator.classifier.reading.html.page import read_html
from rubricator.classifier.reading.text import read_text


def warm_up() -> None:
    """Call it before forking, so that workers share the code and no request waits for it."""
    read_html("<p>")
    read_text("")
