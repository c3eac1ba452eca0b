"""People and keys: who belongs to a workspace, and how they get in."""
