"""A server on loopback that misbehaves as the first word of the path says: /MODE/FILE.
It writes its port to `port` and each request to `requests`, and ends by itself."""

import os
import re
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

LIMITS = {
    "limited": {"RateLimit": '"day";r=9;t=80000, "api";r=0;t=1'},
    "draft": {"RateLimit": "limit=5, remaining=0, reset=1"},
    "reset": {"RateLimit_Reset": 1},
    "exhausted": {"RateLimit": '"api";r=0;t=3000'},
}
seen, first_seen = Counter(), {}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self, status, body=b"", length=None, **headers):
        self.send_response(status)
        for key, value in {"Content_Length": len(body) if length is None else length, **headers}.items():
            self.send_header(key.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)
        self.close_connection = length is not None

    def do_GET(self):
        _, mode, name = urlsplit(self.path).path.split("/", 2)
        seen[mode] += 1
        turn, port = seen[mode], self.server.server_port
        with open("requests", "a") as log:
            print(mode, *(self.headers.get(key, "-") for key in ("Range", "Accept-Encoding", "X-Token")), file=log)
        redirects = {
            "near": f"/good/{name}",
            "absolute": f"http://127.0.0.1:{port}/private/{name}",
            "sign400": f"/{'expiring400' if turn == 1 else 'good'}/{name}",
            "far": f"http://localhost:{port}/good/{name}",
            "loop": self.path,
            "file": f"file://{os.getcwd()}/{name}",
            "sign": f"/{'expiring' if turn == 1 else 'good'}/{name}",
        }
        if mode in redirects:
            return self.answer(302, b"moved", Location=redirects[mode])
        if mode.isdigit():
            return self.answer(int(mode), b"<html>no</html>")
        if mode == "busy" and turn <= 2:
            return self.answer((503, 429)[turn - 1], Retry_After=turn - 1)
        if mode in LIMITS and time.monotonic() - first_seen.setdefault(mode, time.monotonic()) < 0.9:
            return self.answer(429, **LIMITS[mode])
        if mode.startswith("once") and turn == 1:
            return self.answer(int(mode[4:]))
        if mode == "private" and self.headers.get("Authorization") != "Basic dXNlcjp3b3Jk":
            return self.answer(401)
        if mode.startswith("expiring") and turn > 1:
            return self.answer(int(mode[8:] or 403))
        if mode == "stall":
            return time.sleep(5)
        if mode == "endless":
            self.answer(200, length=10**12)
            for _ in range(1000):
                self.wfile.write(bytes(65536))
            return open("downloaded", "w").close()
        with open(name, "rb") as file:
            data = file.read()
        if mode == "whole":
            return self.answer(200, data)
        self.send_range(mode, turn, data, *map(int, re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"]).groups()))

    def send_range(self, mode, turn, data, first, last):
        first += mode == "shifted"
        last = min(last, len(data) - 1, first + 9999 if mode == "stingy" else last)
        body, changed = data[first : last + 1], turn > 1
        headers = {"Content_Range": f"bytes {first}-{last}/{len(data) + (mode == 'growing' and changed)}"}
        headers["ETag"] = f'"{mode == "changing" and changed}"'
        if mode == "gzip":
            headers["Content_Encoding"] = "gzip"
        if mode == "aws":
            headers["Content_Encoding"] = "aws-chunked"
        if mode == "dropping" and len(body) > 70000:
            return self.answer(206, body[:70000], len(body), **headers)
        self.answer(206, body + b"more" * (mode == "generous"), **headers)


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
with open("port.part", "w") as file:
    file.write(str(server.server_port))
os.rename("port.part", "port")
threading.Timer(120, os._exit, [0]).start()
server.serve_forever()
