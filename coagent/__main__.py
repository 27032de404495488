"""`python -m coagent`."""

from coagent.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
