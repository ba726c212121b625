"""`python -m cgmt_cli` is the same as `cgmt`."""

import sys

from cgmt_cli.main import main

if __name__ == "__main__":
    sys.exit(main())
