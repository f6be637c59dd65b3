"""`python -m kernscope`."""

import sys

from kernscope.cli import main

sys.exit(main())
