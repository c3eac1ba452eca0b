"""One attempt to send a notice. It waits for the other side, so keep it out of transactions."""

import asyncio
import base64
import hmac
import time
from http import HTTPStatus

import aiohttp
import msgspec
from django.core.mail import EmailMessage, mailers
from django.utils import timezone

from builder import crypto, limits
from builder.errors import PlatformError
from builder.models import PrivateOrigin
from builder.registry import Trial
from runtime import outbound
from runtime.models import Notice, Recipient
from runtime.models.notices import NO_MAIL_SERVER


class Unwanted(PlatformError):
    """The recipient has said that trying again is of no use."""


def send(notice: Notice) -> None:
    """Raises `PlatformError` with the cause."""
    if notice.recipient.is_webhook:
        outbound.run(post(notice, private=PrivateOrigin.allows(notice.workspace_id, notice.recipient.address)))
    else:
        mail(notice)


def test(recipient: Recipient) -> Trial:
    notice = Notice(recipient=recipient, workspace_id=recipient.workspace_id, event="test")
    notice.subject, notice.text = "A test from agentplatform", "Notices reach you."
    notice.data, notice.created_at = {"workspace": recipient.workspace.slug}, timezone.now()
    try:
        send(notice)
    except PlatformError as error:
        return Trial(False, error.message)
    return Trial(True, f"A test was sent to {recipient}.")


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def mail(notice: Notice) -> None:
    if "default" not in mailers:
        raise PlatformError(NO_MAIL_SERVER)
    # With the same id, mail programs show a repeat only once. The other header keeps out-of-office replies away.
    headers = {"Message-ID": f"<{notice.pk}@agentplatform>", "Auto-Submitted": "auto-generated"}
    body = paragraphs(notice.subject, notice.data.get("url", ""), notice.text)
    try:
        EmailMessage(notice.subject, body, to=[notice.recipient.address], headers=headers).send()
    except (OSError, ValueError) as error:
        raise PlatformError(f"The mail server did not take it: {error}") from error


def signed(secret: str, notice_id: str, body: bytes) -> dict[str, str]:
    """The headers of Standard Webhooks."""
    key, now = base64.b64decode(secret.removeprefix("whsec_")), int(time.time())
    signature = base64.b64encode(hmac.digest(key, f"{notice_id}.{now}.".encode() + body, "sha256")).decode()
    return {"webhook-id": notice_id, "webhook-timestamp": str(now), "webhook-signature": f"v1,{signature}"}


async def post(notice: Notice, *, private: bool) -> None:
    # `text` is what the incoming webhooks of chat programs show. They read markup in it, so users' words stay out.
    summary = paragraphs(notice.subject, notice.data.get("url", ""))
    body = msgspec.json.encode(
        {"type": notice.event, "timestamp": notice.created_at, "text": summary, "data": notice.data}
    )
    headers = signed(crypto.unseal(notice.recipient.sealed_secret), notice.pk, body)
    headers["Content-Type"] = "application/json"
    try:
        async with (
            asyncio.timeout(limits.NOTICE_SECONDS),
            outbound.session(private=private).post(
                notice.recipient.address, data=body, headers=headers, allow_redirects=False
            ) as response,
        ):
            status = response.status
    except TimeoutError:
        raise PlatformError(f"The webhook did not answer within {limits.NOTICE_SECONDS} seconds.") from None
    except aiohttp.ClientConnectorError as error:
        raise PlatformError(f"The webhook cannot be reached: {outbound.cause_of(error)}.") from None
    except aiohttp.ClientError:
        raise PlatformError("The connection to the webhook broke.") from None
    if not 200 <= status < 300:
        raise (Unwanted if status == HTTPStatus.GONE else PlatformError)(f"The webhook answered with status {status}.")
