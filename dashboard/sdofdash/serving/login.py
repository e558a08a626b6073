"""Panel's basic authentication, with pages of our own because Panel's load their logo from another host."""

import json
import os
import secrets
from importlib.resources import files
from pathlib import Path
from typing import Any

# Panel's own variable. Unlike the command line, it is hidden from the computer's other users.
PASSWORD_VARIABLE = "PANEL_BASIC_AUTH"


def login_options(users: Path | None) -> dict[str, Any]:
    """Keywords for Panel's server; none if no password is set."""
    if users:
        _check_users(users)
    credentials = str(users.resolve()) if users else os.environ.get(PASSWORD_VARIABLE)
    if credentials is None:
        return {}
    if not credentials.strip():
        raise ValueError(f"{PASSWORD_VARIABLE} is empty. Set it to a password, or unset it to serve without one.")
    page = str(files("sdofassets") / "login.html")
    return {
        "basic_auth": credentials,
        "cookie_secret": secrets.token_urlsafe(32),  # PANEL_COOKIE_SECRET overrides it
        "login_template": page,
        "logout_template": page,
    }


def _check_users(path: Path) -> None:
    """Panel would take a mistyped path for the password, and finds a bad file only when somebody logs in."""
    rule = 'It must be a JSON file of names and passwords, such as {"teacher": "a long phrase"}.'
    try:
        users = json.loads(path.read_text(encoding="utf-8"))
    except OSError as error:
        raise ValueError(
            f"Cannot read the --basic-auth file: {error.strerror}. {rule} For one password, set {PASSWORD_VARIABLE}."
        ) from None
    except ValueError as error:
        raise ValueError(f"Cannot read {path}: {error}. {rule}") from None
    texts = [*users, *users.values()] if isinstance(users, dict) else []
    if not texts or not all(isinstance(text, str) and text for text in texts):
        raise ValueError(f"{path} holds no users, or one without a name or a password in quotes. {rule}")
