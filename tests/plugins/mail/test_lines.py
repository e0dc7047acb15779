import re

from hypothesis import given, settings
from hypothesis import strategies as st

from rubricator.plugins.mail.lines import split_unfinished, unstuffed, with_crlf

awkward = st.lists(st.sampled_from([b"\r", b"\n", b"\r\n", b".", b"a"]), max_size=14).map(b"".join)
quick = settings(derandomize=True, deadline=None, max_examples=200)


@quick
@given(awkward)
def test_every_kind_of_line_end_becomes_one_crlf(raw):
    assert with_crlf(raw) == re.sub(rb"\r\n|\r|\n", b"\r\n", raw)


@quick
@given(st.lists(awkward, max_size=4))
def test_where_the_network_cuts_a_message_makes_no_difference(packets):
    read, tail = b"", b""
    for packet in packets:
        ready, tail = split_unfinished(tail + packet)
        read += unstuffed(ready)

    assert read + unstuffed(tail) == unstuffed(b"".join(packets))
