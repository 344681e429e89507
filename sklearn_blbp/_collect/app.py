"""The web application. Every address starts with the token, so no cookie is needed."""

import secrets
from importlib.resources import files
from types import NoneType
from typing import Any
from urllib.parse import urlsplit

from flask import Blueprint, Flask, Response, abort, request
from werkzeug.exceptions import HTTPException

from .collection import Collection, Step

MAX_REQUEST_BYTES = 4096
_LONGEST_RESPONSE_MS = 2**40

# Windows can guess the wrong media type for a script, and browsers then refuse it.
_PAGE_FILES = {
    "index.html": "text/html",
    "page.css": "text/css",
    "page.js": "text/javascript",
    "keys.js": "text/javascript",
    "photos.js": "text/javascript",
    "scale.js": "text/javascript",
}
_HEADERS = {
    "Cache-Control": "no-store",  # Keeps faces out of the browser's disk cache.
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def make_app(collection: Collection, token: str) -> Flask:
    """Serve one study under ``/token/``."""
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    app.register_blueprint(_routes(collection), url_prefix=f"/{token}")

    @app.before_request
    def admit() -> None:
        given = request.path.split("/")[1]
        if not secrets.compare_digest(given.encode(), token.encode()):
            abort(403, "This link is not valid. Ask the researcher for the whole link.")
        if request.origin and urlsplit(request.origin).netloc != request.host:
            abort(403, "Other sites cannot use this page.")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> Response:
        return Response(error.description, error.code, mimetype="text/plain")

    @app.errorhandler(ValueError)
    def refuse(error: ValueError) -> Response:
        return Response(str(error), 400, mimetype="text/plain")

    @app.errorhandler(OSError)
    def report_failed_save(error: OSError) -> Response:
        collection.tell(
            f"error: Cannot save to '{collection.file.path}': {error.strerror}. Free "
            "some space, or close the program that has it open. Raters can then retry."
        )
        advice = "The ratings file cannot be written. Please tell the researcher."
        return Response(advice, 503, mimetype="text/plain")

    return app


def _routes(collection: Collection) -> Blueprint:
    routes = Blueprint("study", __name__)
    folder = files(f"{__package__}.page")
    contents = {name: folder.joinpath(name).read_bytes() for name in _PAGE_FILES}

    @routes.get("/")
    @routes.get("/<name>")
    def page(name: str = "index.html") -> Response:
        if name not in contents:
            abort(404)
        return Response(contents[name], mimetype=_PAGE_FILES[name])

    @routes.get("/photos/<photo_id>")
    def photo(photo_id: str) -> Response:
        gallery = collection.gallery
        if (number := gallery.number_of_id.get(photo_id)) is None:
            abort(404)
        try:
            return Response(gallery.jpeg(number), mimetype="image/jpeg")
        except ValueError as error:  # Raters must not see the file's name in it.
            collection.tell(f"warning: Cannot show '{gallery.names[number]}': {error}")
            abort(404)

    @routes.post("/view")
    def view() -> dict[str, Any]:
        return collection.view(_field("rater", str))

    @routes.post("/answer")
    def answer() -> dict[str, Any]:
        code, score = _field("rater", str), _field("score", int, NoneType)
        time = _field("response_time_ms", int, NoneType)
        if time is not None and not 0 <= time < _LONGEST_RESPONSE_MS:
            raise ValueError("The response time is out of range.")
        accepted = collection.answer(code, _step(), score, time)
        return collection.view(code) | {"accepted": accepted}

    @routes.post("/undo")
    def undo() -> dict[str, Any]:
        code = _field("rater", str)
        accepted = collection.undo(code, _step())
        return collection.view(code) | {"accepted": accepted}

    return routes


def _step() -> Step:
    return Step(_field("trait", str), _field("photo", str), _field("undos", int))


def _field(name: str, *types: type) -> Any:
    try:
        value = request.get_json()[name]
        if type(value) in types:
            return value
    except (KeyError, RecursionError, TypeError):
        pass
    raise ValueError(f"The request has no valid '{name}'.")
