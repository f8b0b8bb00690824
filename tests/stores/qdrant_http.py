"""Qdrant's REST routes in front of qdrant-client's own in-memory engine.

The server itself is not packaged for the tests to install. This exercises the real HTTP client,
its paging, its API key and its limits, but not the real server.
"""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

from pydantic_core import to_json
from qdrant_client import models


class Limits:
    """What a collection's strict mode enforces, and when to answer that the server is busy."""

    strict_mode = None
    is_busy = staticmethod(lambda method, path: False)

    def are_exceeded(self, method, body):
        strict = self.strict_mode
        if strict is None:
            return False
        upserted = len(body["points"]) if method == "PUT" else 0
        return (
            body.get("limit", 0) > strict.max_query_limit or upserted > strict.upsert_max_batchsize
        )


def answer(engine, limits, method, path, body):
    _, root, name, *route = [*path.partition("?")[0].split("/"), ""]
    match method, "/".join(route).strip("/"):
        case "GET", "" if root == "aliases":
            return engine.get_aliases()
        case "GET", "" if not name:
            return engine.get_collections()
        case "GET", "":
            described = engine.get_collection(name)
            described.config.strict_mode_config = limits.strict_mode
            return described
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
def serve(engine, api_key, limits):
    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
            if self.headers.get("api-key") != api_key:
                status, reply = 403, {"status": {"error": "Invalid api-key"}}
            elif limits.is_busy(self.command, self.path):
                status, reply = 429, {"status": {"error": "Rate limiting exceeded"}}
            elif limits.are_exceeded(self.command, body):
                status, reply = 400, {"status": {"error": "Limit exceeded"}}
            else:
                result = answer(engine, limits, self.command, self.path, body)
                status, reply = 200, {"result": result}
            self.send_response(status)
            if status == 429:
                self.send_header("Retry-After", "7")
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
