#!/usr/bin/env python3
"""The same as the `agentplatform` command."""

from agentplatform.cli import main

if __name__ == "__main__":
    main()
