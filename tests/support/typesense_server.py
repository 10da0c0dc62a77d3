"""A loopback stand-in for a Typesense server. A search returns the documents in stored order."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


class TypesenseServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.collections = {}
        self.keys = set()
        self.search_status = 200

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, method, path, query, body):
        match method, path.strip("/").split("/"):
            case "POST", ["collections"]:
                self.collections[body["name"]] = []
                return 201, body
            case "POST", ["multi_search"]:
                documents = self.collections[query["collection"]]
                hits = [{"document": d, "text_match": 1, "vector_distance": 0.5} for d in documents]
                return self.search_status, {"results": [{"grouped_hits": [{"hits": hits}]}]}
            case "POST", ["collections", name, "documents"]:
                self.collections[name].append(body)
                return 201, body
            case _, ["collections", name] if name in self.collections:
                if method == "DELETE":
                    del self.collections[name]
                return 200, {"name": name}
        return 404, {"message": "Not found"}


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        self.server.keys.add(self.headers["X-TYPESENSE-API-KEY"])
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
        url = urlsplit(self.path)
        status, reply = self.server.answer(self.command, url.path, dict(parse_qsl(url.query)), body)
        data = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_DELETE = _serve

    def log_message(self, *_):
        pass
