"""What a visitor is told of work that failed."""

import logging

logger = logging.getLogger(__name__)


class OverloadError(Exception):
    """The server has no room for some work. The message is for the visitor."""


def explain(error: Exception, refusal: str = "") -> str:
    """`refusal` leads in to the library's reason for not taking the visitor's input. A fault is logged instead."""
    if isinstance(error, OverloadError):
        return str(error)
    if isinstance(error, ValueError):
        return f"{refusal}{error}"
    logger.error("A computation failed", exc_info=error)
    return "This could not be computed; the server's log says why."
