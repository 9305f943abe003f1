"""`python -m mice_core` is `mice-workbench`."""

from mice_core.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
