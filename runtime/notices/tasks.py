"""Celery's part in notices: it starts a courier for each recipient who has some due.

A courier is a thread of its own. So a recipient that hangs holds up neither other recipients nor the worker.
"""

import threading

from celery import shared_task
from django.db import connection

from runtime.notices import delivery

MOST_COURIERS = 16
couriers: dict[int, threading.Thread] = {}
"""By the id of their recipient."""


@shared_task
def deliver() -> None:
    for recipient_id in delivery.due().order_by().values_list("recipient_id", flat=True).distinct():
        courier = threading.Thread(target=carry, args=[recipient_id], name="courier", daemon=True)
        if len(couriers) < MOST_COURIERS and couriers.setdefault(recipient_id, courier) is courier:
            courier.start()


@shared_task
def forget_old() -> None:
    delivery.forget_old()


def carry(recipient_id: int) -> None:
    try:
        delivery.deliver_to(recipient_id)
    finally:
        del couriers[recipient_id]
        connection.close()
