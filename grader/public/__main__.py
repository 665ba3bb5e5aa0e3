import sys

from _softgrade.grader.cli.main import main

sys.exit(main())
