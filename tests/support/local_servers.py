"""What every stand-in for another party's server is built on."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class LocalServer(ThreadingHTTPServer):
    request_queue_size = 200

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.released = threading.Event()  # ends every stall
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, request, client_address):
        """A client that has had enough hangs up."""

    def close(self):
        self.released.set()
        self.shutdown()
        self.server_close()

    def __exit__(self, *failure):
        self.close()


class QuietHandler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass
