from datetime import datetime

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

register = template.Library()


@register.filter
def local_time(moment: datetime) -> SafeString:
    """The page's script shows it in the reader's time zone."""
    texts = moment.isoformat(), f"{moment:%F %T}", f"{moment.day} {moment:%b %Y, %R}"
    return format_html('<local-time datetime="{}" title="{} UTC">{} UTC</local-time>', *texts)
