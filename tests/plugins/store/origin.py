"""A site on loopback: a casino at /1, and a recipe everywhere else."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.samples import CASINO_PAGE, RECIPE_PAGE


class _Pages(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body = CASINO_PAGE if self.path == "/1" else RECIPE_PAGE
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Origin(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Pages)
        self.asked = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def url(self, path):
        return f"http://127.0.0.1:{self.server_port}{path}"
