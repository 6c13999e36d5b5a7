"""HTML fragments and entities to plain text."""

import html
import re
from html.entities import html5

_BLOCKS = (
    "address|article|aside|blockquote|body|br|caption|center|dd|div|dl|dt|figcaption|figure|footer"
    "|form|h[1-6]|head|header|hr|html|li|main|nav|ol|p|pre|section|table|tbody|tfoot|thead|title"
    "|tr|ul"
)
_INLINE = (
    "a|abbr|area|audio|b|big|button|cite|code|col|colgroup|del|em|embed|font|i|iframe|img|input|ins"
    "|label|link|map|mark|meta|nobr|noscript|object|option|param|path|picture|s|script|select|small"
    "|source|span|strike|strong|style|sub|sup|svg|textarea|time|tt|u|video|wbr|(?:o|v|w|st1):[a-z]+"
)
# Only known names, with attributes that hold an "=", make a tag: a<b and c>d is not one. No part
# of a tag can pass the next "<", which keeps the search linear.
_REST = r"(?:\s*+/?|\s(?=[^<>=]*+=)[^<>]*+|\s+(?:controls|nowrap|noshade)\s*+/?)>"
_BREAKS = re.compile(rf"(?:</?(?:{_BLOCKS}){_REST}\s*+)++", re.I | re.A)
_CELLS = re.compile(rf"</?t[dh]{_REST}", re.I | re.A)
_TAGS = re.compile(rf"</?(?:{_INLINE}){_REST}|<(?:!doctype|\?xml)[^<>]*+>", re.I | re.A)
_HIDDEN = re.compile(rf"<(script|style){_REST}|<!--", re.I | re.A)
_CLOSERS = {
    "script": re.compile(r"</script\s*>", re.I),
    "style": re.compile(r"</style\s*>", re.I),
    "": re.compile("-->"),
}
_CDATA = re.compile(r"<!\[CDATA\[|\]\]>")
# &amp;amp;lt; is taken in one step. Without its semicolon only &nbsp is safe: &copy=1 is a query.
_ENTITY = re.compile(
    r"&(?:amp;)*+(?:(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z][A-Za-z0-9]{1,31};)|(nbsp(?!=)))?"
)
_MAX_ROUNDS = 8


def plain_text(text: str) -> str:
    """The text without tags and entities. Applying it twice changes nothing more."""
    # Escaped markup (&lt;p&gt;) becomes markup when decoded, hence the rounds.
    for _ in range(_MAX_ROUNDS):
        before = text
        if "<" in text:
            text = _without_tags(text)
        if "&" in text:
            text = _ENTITY.sub(_decode, text)
        if text == before:
            return text
    # No real page nests this deep. Going on would take quadratic time.
    return text.replace("<", " ").replace("&", " ")


def _decode(match: re.Match[str]) -> str:
    name = match[1] or ("nbsp;" if match[2] else "")
    if name == "nbsp;":
        return " "
    return html.unescape(f"&{name}") if name.startswith("#") else html5.get(name, f"&{name}")


def _without_tags(text: str) -> str:
    if "<![CDATA[" in text:
        text = _CDATA.sub("", text)
    text = _TAGS.sub("", _without_hidden(text))
    return _BREAKS.sub("\n", _CELLS.sub(" ", text))


def _without_hidden(text: str) -> str:
    """The text without scripts, styles and comments. One that is never closed stays."""
    kept = []
    start = 0
    unclosed = set()
    for opener in _HIDDEN.finditer(text):
        kind = (opener[1] or "").lower()
        if opener.start() < start or kind in unclosed:
            continue
        if closer := _CLOSERS[kind].search(text, opener.end()):
            kept.append(text[start : opener.start()])
            start = closer.end()
        else:
            unclosed.add(kind)
    return "".join(kept) + text[start:]
