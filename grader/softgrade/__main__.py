import sys

from softgrade.cli.main import main

sys.exit(main())
