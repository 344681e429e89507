"""The web application. Every address starts with the token, so no cookie is needed."""

import secrets
from html import escape
from importlib.resources import files
from types import NoneType
from typing import Any
from urllib.parse import urlsplit

from flask import Blueprint, Flask, Response, abort, redirect, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from .collection import Collection, Step

MAX_REQUEST_BYTES = 4096
_LONGEST_RESPONSE_MS = 2**40

# Windows can guess the wrong media type for a script, and browsers then refuse it.
_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_HEADERS = {
    "Cache-Control": "no-store",  # Keeps faces out of the browser's disk cache.
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_ERROR_PAGE = """<!doctype html>
<html lang="en"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Rate faces</title><h1>This page cannot be opened</h1><p>{}</p></html>"""
_WRONG_LINK = "This link is not valid. Ask the researcher for the whole link."


def make_app(collection: Collection) -> Flask:
    """Serve one study under ``/token/``."""
    root = f"/{collection.settings.token}"
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    app.register_blueprint(_routes(collection), url_prefix=root)

    @app.before_request
    def admit() -> ResponseReturnValue | None:
        given, rest = request.path[: len(root)], request.path[len(root) :]
        if not secrets.compare_digest(given.encode(), root.encode()):
            abort(403, _WRONG_LINK)
        if _is_from_another_site():
            abort(403, "Other sites cannot use this page.")
        if rest != "/" and not any(map(str.isalnum, rest)):
            # The link has lost its slash, or has punctuation stuck to its end. The new
            # address is relative, because a proxy's own address is not known here.
            page = f"{'../' * rest.count('/')}{root[1:]}/"
            return redirect(f"{page}?{request.query_string.decode()}".rstrip("?"))
        return None

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> Response:
        text = _WRONG_LINK if error.code == 404 else str(error.description)
        if request.method == "GET":
            return Response(_ERROR_PAGE.format(escape(text)), error.code)
        return Response(text, error.code, mimetype="text/plain")

    @app.errorhandler(ValueError)
    def refuse(error: ValueError) -> Response:
        return Response(str(error), 400, mimetype="text/plain")

    @app.errorhandler(OSError)
    def report_failed_save(error: OSError) -> Response:
        path = error.filename or collection.file.path
        collection.file.tell(
            f"error: Cannot save to '{path}': {error.strerror}. Free "
            "some space, or close the program that has it open. Raters can then retry."
        )
        advice = "The ratings file cannot be written. Please tell the researcher."
        return Response(advice, 503, mimetype="text/plain")

    return app


def _is_from_another_site() -> bool:
    """Tell whether a page of another site sent the request. Links have no origin."""
    if not request.origin:
        return False
    # Over HTTPS the browser tells us, which also works if a proxy changes the host.
    if site := request.headers.get("Sec-Fetch-Site"):
        return site != "same-origin"
    # Flask's request.host is empty for a name with an underscore.
    return urlsplit(request.origin).netloc != request.headers.get("Host")


def _routes(collection: Collection) -> Blueprint:
    routes = Blueprint("study", __name__)
    page_files = {
        file.name: (file.read_bytes(), media_type)
        for file in files(f"{__package__}.page").iterdir()
        if (media_type := _MEDIA_TYPES.get(file.name.rpartition(".")[2]))
    }

    @routes.get("/")
    @routes.get("/<name>")
    def page(name: str = "index.html") -> Response:
        content, media_type = page_files.get(name) or abort(404)
        return Response(content, mimetype=media_type)

    @routes.get("/photos/<photo_id>")
    def photo(photo_id: str) -> Response:
        gallery = collection.gallery
        if (number := gallery.number_of_id.get(photo_id)) is None:
            abort(404)
        try:
            return Response(gallery.jpeg(number), mimetype="image/jpeg")
        except (OSError, ValueError) as error:  # Raters must not see the file's name.
            name = gallery.names[number]
            collection.file.tell(f"warning: Cannot show '{name}': {error}")
            abort(404)

    @routes.post("/study")
    def study() -> dict[str, Any]:
        return {
            "intro": collection.intro.text,
            "intro_version": collection.intro.version,
            "code_parameter": collection.settings.code_parameter,
        }

    @routes.post("/greet")
    def greet() -> dict[str, Any]:
        intro_read = _field("intro_read", str, NoneType)
        return collection.greet(_field("rater", str), intro_read)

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
