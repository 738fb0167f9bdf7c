"""The admin page. It is static: all that it shows comes through the API."""

from flask import Blueprint, Response, current_app

routes = Blueprint("admin", __name__)


@routes.get("/")
def page() -> Response:
    return current_app.send_static_file("index.html")
