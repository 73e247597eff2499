"""The least that an idle tick could do: log in, search, and read one object."""

import imaplib
import os
import ssl
from typing import Any

import boto3

s3: Any = boto3.client("s3")


def handler(event: object, context: object) -> int:
    host, port = os.environ["EMAIL_IMAP_HOST"], int(os.environ["EMAIL_IMAP_PORT"])
    imap = imaplib.IMAP4_SSL(host, port, ssl_context=ssl.create_default_context())
    imap.login(os.environ["EMAIL_USERNAME"], os.environ["EMAIL_PASSWORD"])
    imap.select("INBOX")
    imap.uid("SEARCH", "UNSEEN")
    imap.shutdown()
    bucket, _, prefix = os.environ["YOKEMAIL_STATE"].removeprefix("s3://").partition("/")
    return len(s3.get_object(Bucket=bucket, Key=f"{prefix}/ledger.json")["Body"].read())
