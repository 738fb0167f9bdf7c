"""Logs as one JSON object a line, or as plain lines on a terminal."""

import json
import logging
import sys
from datetime import UTC, datetime

from graphcue.environment import Environment


class _Formatter(logging.Formatter):
    def __init__(self, env: Environment) -> None:
        super().__init__()
        self.secrets = [secret.get_secret_value() for secret in (env.token, env.password) if secret]

    def format(self, record: logging.LogRecord) -> str:
        message = super().format(record)
        for secret in self.secrets:
            message = message.replace(secret, "[secret]")
        fields = getattr(record, "fields", {})
        at = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        if sys.stderr.isatty():
            return " ".join([at, record.levelname, message, *(f"{name}={value}" for name, value in fields.items())])
        return json.dumps({"time": at, "level": record.levelname, "logger": record.name, "message": message, **fields})


def handler(env: Environment) -> logging.Handler:
    stream = logging.StreamHandler()
    stream.setFormatter(_Formatter(env))
    return stream


def configure(env: Environment) -> None:
    logging.basicConfig(level=logging.WARNING, handlers=[handler(env)], force=True)
    logging.getLogger("graphcue").setLevel(env.log_level)  # libraries stay quiet: their debug lines show headers
    logging.captureWarnings(True)
