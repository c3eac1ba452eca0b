"""The admin. Importing a module registers its pages on `builder.admin.site.site`."""

from builder.admin import agents, credentials, packages, people, releases, steps

__all__ = ["agents", "credentials", "packages", "people", "releases", "steps"]
