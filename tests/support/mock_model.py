"""An OpenAI-style model on loopback.

`model` replies, `long` replies with 10 kB, `broken` refuses, and `slow` never answers.
"""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL_REPLY = "The mock model replies."
LONG_REPLY = "\n".join(f"Line {number} of a long reply, with a café." for number in range(260))
MODEL_ERROR = "the mock model is out of order"


class Completions(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if request["model"] == "slow":
            self.server.closing.wait()
        elif request["model"] == "broken":
            self.answer(400, "application/json", json.dumps({"error": {"message": MODEL_ERROR}}))
        else:
            reply = LONG_REPLY if request["model"] == "long" else MODEL_REPLY
            choices = [
                {"index": 0, "delta": {"role": "assistant", "content": reply}},
                {"index": 0, "delta": {}, "finish_reason": "stop"},
            ]
            events = [json.dumps({"id": "1", "choices": [choice]}) for choice in choices]
            body = "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"])
            self.answer(200, "text/event-stream", body)

    def answer(self, status, kind, body):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def mock_model():
    """The base URL of a running model."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Completions) as server:
        server.closing = threading.Event()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.closing.set()
            server.shutdown()
