"""Qdrant's REST routes in front of qdrant-client's own in-memory engine.

The server itself is not packaged for the tests to install. This exercises the real HTTP client,
its paging and its API key, but not the real server.
"""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

from pydantic_core import to_json
from qdrant_client import models


def answer(engine, method, path, body):
    _, _, name, *route = [*path.partition("?")[0].split("/"), ""]
    match method, "/".join(route).strip("/"):
        case "GET", "":
            return engine.get_collections()
        case "POST", "points/count":
            return engine.count(name)
        case "POST", "points/scroll":
            points, offset = engine.scroll(name, limit=body["limit"], offset=body.get("offset"))
            return {"points": points, "next_page_offset": offset}
        case "POST", "points":
            return engine.retrieve(name, body["ids"], with_vectors=body.get("with_vector", False))
        case "PUT", "points":
            return engine.upsert(name, models.PointsList(**body).points)
        case "POST", "points/delete":
            return engine.delete(name, body["points"])
        case "POST", "points/batch":
            return engine.batch_update_points(name, models.UpdateOperations(**body).operations)
    raise NotImplementedError(f"{method} {path}")


@contextmanager
def serve(engine, api_key):
    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
            if self.headers.get("api-key") == api_key:
                status, reply = 200, {"result": answer(engine, self.command, self.path, body)}
            else:
                status, reply = 403, {"status": {"error": "Invalid api-key"}}
            self.send_response(status)
            self.end_headers()
            self.wfile.write(to_json(reply))

        do_GET = do_POST = do_PUT = respond  # noqa: N815

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
