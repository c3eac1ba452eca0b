from tests.support.acting import refunds, shop  # noqa: F401
from tests.support.notices import mailbox, tell, webhook  # noqa: F401
