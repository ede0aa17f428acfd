"""An answer of 200 from S3 counts only if its body says that the request succeeded."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from file_sinks import OLD, define, file_sink, outcomes

BEGUN = "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>"
COMPLETED = "<CompleteMultipartUploadResult><ETag>1</ETag></CompleteMultipartUploadResult>"


class EmptyBucket(BaseHTTPRequestHandler):
    """Takes any upload, and keeps nothing. `server.endings` are its answers to the completions."""

    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = ""
        if self.command == "POST":
            body = self.server.endings.pop(0) if "uploadId=" in self.path else BEGUN
        self.send_response(404 if self.command in ("GET", "HEAD") else 200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", '"1"')
        self.end_headers()
        self.wfile.write(body.encode())

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def bucket(project):
    with ThreadingHTTPServer(("127.0.0.1", 0), EmptyBucket) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        project.environment = {
            name: value
            for name, value in project.environment.items()
            if not name.startswith("AWS_") and not name.lower().endswith("_proxy")
        } | {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}",
            "AWS_ACCESS_KEY_ID": "id",
            "AWS_SECRET_ACCESS_KEY": "secret",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("endings", "exits", "outcome"),
    [
        ([COMPLETED], 0, "committed"),
        ([""], 14, "unknown"),
        (["  \n"], 14, "unknown"),
        ([COMPLETED[:-5]], 14, "unknown"),
        (["<html>OK</html>"], 14, "unknown"),
        (["", COMPLETED], 0, "committed"),
    ],
    ids=["whole", "empty", "spaces", "cut", "other", "whole when repeated"],
)
def test_only_a_whole_result_ends_an_upload(project, bucket, endings, exits, outcome):
    bucket.endings = list(endings)
    sinks = {"out": file_sink("s3://lake/out.csv")}
    define(project, sinks, settings={"retries": len(endings) - 1})
    assert outcomes(project.run(OLD, exits=exits)) == {"out": outcome}
    assert bucket.endings == []
