"""Posting to the chat robots of DingTalk, WeCom, Feishu and Lark.

apprise parses their URLs, but encodes DingTalk's signature twice, signs nothing for Feishu, and
takes a refusal by DingTalk or WeCom, which comes in the body of an HTTP 200, for success.
"""

import hmac
import json
import time
from base64 import b64encode
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from newsbayes.i18n import _

BYTE_LIMITS = {"wecombot": 2048, "dingtalk": 18_000, "feishu": 18_000, "lark": 18_000}
"""Of a text, in UTF-8. All but WeCom limit the whole request, to 20,000."""


def post(service: Any, kind: str, url: str, text: str) -> str | None:
    """Why the text did not get through, or None. `service` is what apprise made of `url`."""
    import requests

    message: dict[str, object] = {"msgtype": "text", "text": {"content": text}}
    query, verdict = {}, "errcode"
    if kind == "wecombot":
        address = service.api_url
    elif kind == "dingtalk":
        address = service.notify_url.format(token=service.token)
        message["at"] = {"atMobiles": service.targets, "isAtAll": False}
        if service.secret:
            stamp, sign = service.get_signature()
            query = {"timestamp": stamp, "sign": unquote(sign)}
    else:
        is_lark, verdict = kind == "lark", "code"
        address = service.webhook_url if is_lark else service.notify_url.format(token=service.token)
        message = {"msg_type": "text", "content": {"text": text}}
        if secret := service.user or dict(parse_qsl(urlsplit(url).query)).get("secret"):
            stamp = str(int(time.time()))
            digest = hmac.digest(f"{stamp}\n{secret}".encode(), b"", "sha256")
            message |= {"timestamp": stamp, "sign": b64encode(digest).decode()}
    try:
        reply = requests.post(
            address,
            data=json.dumps(message, ensure_ascii=False).encode(),
            headers={"Content-Type": "application/json; charset=utf-8"},
            params=query,
            verify=service.verify_certificate,
            timeout=service.request_timeout,
        )
        reply.raise_for_status()
        code = int(reply.json()[verdict])
    except (requests.RequestException, ValueError, KeyError, TypeError):
        return _("The service refused it, or could not be reached.")
    # Its text is left out, since it may quote the token.
    return _("The service answered with errcode {code}.").format(code=code) if code else None
