"""Invoices, made at Stripe."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from agentplatform.examples import services
from agentplatform.tools import current, tool

API = "https://api.stripe.com/v1"
SECRET = "STRIPE_API_KEY"
DAYS_TO_PAY = 7


def whole_cents(amount: float) -> float:
    if round(amount, 2) != amount:
        raise ValueError("may have at most two decimals")
    return amount


def an_address(email: str) -> str:
    if not re.fullmatch(r"[^@\s]+@[^@\s]+", email):
        raise ValueError("is not an email address")
    return email


@tool(name="CreateInvoice", idempotent=True)
async def create_invoice(
    amount: Annotated[float, Field(ge=0.01, le=999_999.99), AfterValidator(whole_cents)],
    currency: Literal["USD", "GBP"],
    email: Annotated[str, AfterValidator(an_address)],
    trip_details: str,
) -> dict[str, Any]:
    """Example: invoice the user for a trip.

    Args:
        amount: The total, in dollars or pounds.
        currency: That of the fares.
        email: The user's own address.
        trip_details: One line on what is paid for.
    """
    total = {"amount": amount, "currency": currency}
    if not (key := await current().optional_secret(SECRET)):
        return services.sample("no invoice was made, and nothing is owed", SECRET) | total

    async def step(name: str, path: str, **form: Any) -> Any:
        """Stripe answers a repeated key with its first answer, so a call that is run again makes nothing twice."""
        headers = {"Authorization": f"Bearer {key}", "Idempotency-Key": f"{current().idempotency_key}-{name}"}
        return await services.post(API + path, headers, form)

    with services.answers_of("Stripe"):
        customer = await step("customer", "/customers", email=email)
        whose = {"customer": customer["id"], "currency": currency.lower()}
        draft = await step("draft", "/invoices", **whose, collection_method="send_invoice", days_until_due=DAYS_TO_PAY)
        line = {"invoice": draft["id"], "amount": round(amount * 100), "description": trip_details}
        await step("item", "/invoiceitems", **whose, **line)
        invoice = await step("finalize", f"/invoices/{draft['id']}/finalize")
        return total | {"status": invoice["status"], "url": invoice["hosted_invoice_url"], "number": invoice["number"]}
