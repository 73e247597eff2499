"""A local AWS: moto, with conditional writes made atomic."""

import threading
from typing import Any

import boto3
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.test import EnvironBuilder, run_wsgi_app

from yokemail.sandbox import HOST
from yokemail.sandbox.network import HttpAnswer, HttpRequest, Network

CREDENTIALS = {
    "AWS_ACCESS_KEY_ID": "sandbox",
    "AWS_SECRET_ACCESS_KEY": "sandbox",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}
_application: Any = DomainDispatcherApplication(create_backend_app)
_one_at_a_time = threading.RLock()  # moto checks a condition, then writes


class AwsServer:
    def __init__(self, network: Network) -> None:
        self.requests: list[tuple[str, str, int]] = []  # method, path or action, bytes both ways
        self.port = network.serve_http(self._answer)

    def client(self, service: Any) -> Any:
        url = f"http://{HOST}:{self.port}"
        return boto3.Session("sandbox", "sandbox", None, "us-east-1").client(
            service, endpoint_url=url
        )

    def _answer(self, request: HttpRequest) -> HttpAnswer:
        path, _, query = request.path.partition("?")
        environ = EnvironBuilder(
            path,
            f"http://{HOST}:{self.port}",
            query,
            request.method,
            headers=list(request.headers.items()),
            data=request.body,
        ).get_environ()
        with _one_at_a_time:
            body, status, headers = run_wsgi_app(_application, environ, buffered=True)
        data = b"".join(body)
        what = request.headers.get("X-Amz-Target", request.path)
        self.requests.append((request.method, what, len(request.body) + len(data)))
        return int(status[:3]), {k: v for k, v in headers if k.lower() != "content-length"}, data
