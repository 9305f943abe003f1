"""Where the app is, and the environment variables by which the launcher, or whoever hosts it, sets it up."""

from pathlib import Path

HOSTED = "MICE_WORKBENCH_HOSTED"  # set: visitors are strangers, and nothing of theirs is written to disk
PASSPHRASE = "MICE_WORKBENCH_PASSPHRASE"
FOLDER = "MICE_WORKBENCH_FOLDER"  # where working copies are kept

LOOPBACK = ("localhost", "127.0.0.1", "::1")

_PACKAGE = Path(__file__).parent
# A wheel holds the app inside the package; a checkout holds it beside the package.
APP_FOLDER = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
