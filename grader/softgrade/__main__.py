"""Runs the command line, as `python -m softgrade`."""

import sys

from softgrade.cli.main import main

sys.exit(main())
