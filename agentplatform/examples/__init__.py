"""The example agents, with their tools and data. See docs/examples.md."""
