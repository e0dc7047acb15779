"""Fuzz the readers with atheris: python -m fuzz.reading page|mail|parser|windows [OPTIONS]

The compiled code runs as plain Python, so that coverage guides the search and a read past the end
of the input raises. Other arguments go to libFuzzer; a folder is a corpus to start from.
"""

import os
import sys

import atheris

from fuzz.running import fuzz

_MAIL_WORDS = (
    "\n|\r\n|\n\n|\n--b\n|\n--b--\n|; boundary=b|; charset=|; name*0*=|\nSubject: |\nFrom: "
    "|\nReply-To: |\nContent-Disposition: attachment; filename=|\nContent-Type: |message/rfc822"
    "|multipart/alternative|multipart/digest|text/html|\nContent-Transfer-Encoding: |base64"
    "|x-uuencode|quoted-printable|=?utf-8?b?|=?utf-7?q?|?=|utf-16|iso-2022-kr|http://"
    "|-----BEGIN PGP MESSAGE-----|-----END PGP MESSAGE-----"
)
_PAGE_WORDS = (
    " style=| hidden| class=| alt=|display:none;|font-size:|<base href=|../|<svg>|</svg>|<desc>"
    "|<math>|<meta|<?xml |charset=|<meta name=description content=|<noscript>|</noscript>"
    "|<style>|.a{color:#fff}|@media |rgb(|/*|<iframe srcdoc=| src=data:text/html;base64,"
    "|&#x|&nbsp|http://"
)


def main() -> None:
    os.environ["NUMBA_DISABLE_JIT"] = "1"
    with atheris.instrument_imports(include=["rubricator"]):
        from fuzz import properties
    targets = {
        "page": (properties.check_page, properties.PIECES + _PAGE_WORDS.split("|")),
        "mail": (properties.check_mail, _MAIL_WORDS.split("|")),
        "windows": (properties.check_windows, ["a"]),
        "parser": (properties.check_against_parser, ["a"]),
    }
    if len(sys.argv) < 2 or sys.argv[1] not in targets:
        sys.exit(__doc__)
    fuzz(*targets[sys.argv[1]])


if __name__ == "__main__":
    main()
