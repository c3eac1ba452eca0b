"""The admin. Importing a module registers its pages on `builder.admin.site.site`."""

from builder.admin import (
    agents,
    audit,
    credentials,
    keys,
    members,
    openapi,
    packages,
    people,
    releases,
    roles,
    services,
    steps,
)

__all__ = [
    "agents",
    "audit",
    "credentials",
    "keys",
    "members",
    "openapi",
    "packages",
    "people",
    "releases",
    "roles",
    "services",
    "steps",
]
