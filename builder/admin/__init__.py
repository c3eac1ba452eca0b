"""The admin. Importing a module registers its pages on `builder.admin.site.site`."""

from builder.admin import agents, credentials, packages, people, releases, services, steps

__all__ = ["agents", "credentials", "packages", "people", "releases", "services", "steps"]
