"""What a tag's attributes say: the element's state, its link, and text that it carries."""

from rubricator.classifier.compiled import inner
from rubricator.classifier.reading.html import appearance, elements, metadata, sheets
from rubricator.classifier.reading.html.appearance import MARGIN, NO_LOOK, REMOVED, overlaid
from rubricator.classifier.reading.html.colours import UNKNOWN, read_colour
from rubricator.classifier.reading.html.sheets import Sheet
from rubricator.classifier.reading.html.styles import read_declarations
from rubricator.classifier.reading.html.tokens import GREATER, SLASH, read_attribute
from rubricator.classifier.reading.scanning import byte_at, is_space, key_between, key_of, look_up
from rubricator.classifier.reading.streams import BLOCK

Span = tuple[int, int]

_STYLE, _HIDDEN, _CLASS, _ID, _ROLE = map(key_of, ("style", "hidden", "class", "id", "role"))
_ALT, _CONTENT, _SRCDOC = map(key_of, ("alt", "content", "srcdoc"))
_HREF, _SRC, _ACTION, _DATA = map(key_of, ("href", "src", "action", "data"))
_OBJECT, _SHADOW_ROOT, _PAPER = map(key_of, ("object", "shadowrootmode", "bgcolor"))
_INKS = tuple(map(key_of, ("color", "text")))
_NAMING = tuple(map(key_of, ("name", "property", "http-equiv")))
_INPUT, _TYPING = key_of("input"), tuple(map(key_of, ("type", "autocomplete")))
_PASSWORDS = tuple(map(key_of, ("password", "current-password")))
_MEDIA = tuple(map(key_of, ("data:image/p", "data:image/j", "data:video/m", "data:audio/m")))
_HTTP, _PDF = key_of("http"), key_of("data:application/pdf")
#: Of a link's target or a description, no more than this is ever kept.
_USEFUL_BYTES = 4096


@inner
def is_plain_address(data: bytes, at: int, end: int) -> bool:
    """Whether a frame's address is sure not to hold a page in itself."""
    return (
        key_between(data, at, min(at + 4, end)) == _HTTP
        or key_between(data, at, min(at + 12, end)) in _MEDIA
        or key_between(data, at, min(at + 20, end)) == _PDF
    )


@inner
def skip_attributes(data: bytes, at: int, end: int, element: int) -> tuple[int, int]:
    """The place of the tag's ">", and from where on an unfinished value is of no use (or 0)."""
    spare = 0
    while at < end and byte_at(data, at) != GREATER:
        if byte_at(data, at) == SLASH or is_space(byte_at(data, at)):
            at += 1
            continue
        name, start, stop, at = read_attribute(data, at, end)
        if stop == end and name not in (_STYLE, _CLASS, _ALT, _SRCDOC):
            is_page = element & elements.EMBEDS and not is_plain_address(data, start, stop)
            spare = 0 if is_page else start + _USEFUL_BYTES
    return at, spare


@inner
def read_attributes(
    sheet: Sheet, data: bytes, at: int, end: int, key: int, element: int, state: int, mail: bool
) -> tuple[int, int, Span, Span, int, bool]:
    """Returns the place of the tag's ">", its state, its link, its text, the mark of the note
    that this text makes (or 0), and if the tag ends in "/"."""
    slot = elements.slot_of(element)
    link_name = _ACTION if slot == elements.FORM else _HREF
    text_name = _CONTENT if slot == elements.META else _ALT
    if element & elements.EMBEDS:
        link_name, text_name = _DATA if key == _OBJECT else _SRC, _SRCDOC
    may_be_margin = elements.mark_of(element) == BLOCK and not (mail or state & MARGIN)
    link = text = style = classes = identifier = (0, 0)
    # A link has a colour of its own.
    ruled = appearance.inked(UNKNOWN) if slot == elements.ANCHOR else NO_LOOK
    self_closed = is_hidden = False
    note = 0
    while at < end and byte_at(data, at) != GREATER:
        self_closed = byte_at(data, at) == SLASH
        if self_closed or is_space(byte_at(data, at)):
            at += 1
            continue
        name, start, stop, at = read_attribute(data, at, end)
        # Of two attributes with one name, the first holds.
        if name in (_CLASS, _ID, _ROLE):
            if name == _CLASS and classes[1] == 0:
                classes = start, stop
            elif name == _ID and identifier[1] == 0:
                identifier = start, stop
            if may_be_margin and appearance.names_a_margin(data, start, stop):
                state |= MARGIN
        elif name == link_name and link[1] == 0:
            link = start, stop
        elif name == text_name and text[1] == 0:
            text = start, stop
        elif name == _STYLE and style[1] == 0:
            style = start, stop
        elif name == _HIDDEN:
            is_hidden = True
        elif name in _INKS or name == _PAPER:
            colour = read_colour(data, start, stop)
            look = appearance.on_paper(colour) if name == _PAPER else appearance.inked(colour)
            ruled = overlaid(ruled, look)
        elif name == _SHADOW_ROOT and element & elements.UNSHOWN:
            state &= ~REMOVED
        elif slot == elements.META and name in _NAMING:
            note = note or look_up(metadata.MARKS, key_between(data, start, stop))
        elif key == _INPUT and name in _TYPING and key_between(data, start, stop) in _PASSWORDS:
            note, text = metadata.PASSWORD, (start, stop)
    if len(sheet) and not state & REMOVED:
        ruled = overlaid(ruled, sheets.look_of(sheet, key))
        ruled = overlaid(ruled, sheets.look_of_names(sheet, data, classes, sheets.CLASS))
        ruled = overlaid(ruled, sheets.look_of_names(sheet, data, identifier, sheets.ID))
    if not state & REMOVED:
        own = read_declarations(data, style[0], style[1]) if style[1] else NO_LOOK
        state = appearance.styled(state, ruled, own, is_hidden)
    return at, state, link, text, note, self_closed
