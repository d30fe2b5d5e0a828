"""python3 capture.py PORT FILE: appends the body of every POST to FILE, one event a line."""
import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer


class Capture(BaseHTTPRequestHandler):
    def do_POST(self):
        event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with open(sys.argv[2], "a") as events:
            print(json.dumps(event), file=events)
        self.send_response(201)
        self.end_headers()


HTTPServer(("127.0.0.1", int(sys.argv[1])), Capture).serve_forever()
