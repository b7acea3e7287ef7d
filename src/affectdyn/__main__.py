import sys

from affectdyn.cli import main

sys.exit(main())
