"""Fuzz the web parsers: python -m fuzz.web icap|decoding|windows"""

import sys

import atheris

from fuzz.running import fuzz


def main() -> None:
    with atheris.instrument_imports(include=["rubricator.plugins.web"]):
        from fuzz.web_properties import TARGETS
    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(__doc__)
    fuzz(*TARGETS[sys.argv[1]])


if __name__ == "__main__":
    main()
