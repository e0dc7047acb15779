"""For `mitmdump -s`. It has a folder to itself, since mitmproxy puts that first on sys.path."""

from rubricator.plugins.web.proxy.hosted import Rubricator

addons = [Rubricator()]
