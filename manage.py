#!/usr/bin/env python
"""The same command as `hereabouts`."""

from server.config.cli import main

if __name__ == "__main__":
    main()
