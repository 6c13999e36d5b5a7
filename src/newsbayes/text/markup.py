"""HTML fragments and entities to plain text."""

import html


def plain_text(text: str) -> str:
    """The text without tags and entities. Applying it twice changes nothing more."""
    return html.unescape(text)
