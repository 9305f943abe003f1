"""Open the app."""

from __future__ import annotations

import os
from argparse import Namespace

from streamlit.web import cli as streamlit_cli

from mice_core.cli.arguments import reading_options
from mice_core.environment import APP_FOLDER, HOSTED, LOOPBACK, PASSPHRASE
from mice_core.errors import InputError

_HOSTED_UPLOAD = 50  # megabytes; all visitors share the server's memory


def launch(options: Namespace) -> None:
    if options.port is not None and not 0 < options.port < 2**16:
        raise InputError(f"A port is a number from 1 to 65535, not {options.port}.")
    if options.passphrase:
        os.environ[PASSPHRASE] = options.passphrase
    if _is_for_others(options):
        os.environ[HOSTED] = "1"
    if options.data:
        from mice_core.ui.opening import Source, opened
        from mice_core.ui.room import ROOM

        ROOM.opening = opened(Source(options.data.name, options.data.resolve(), reading_options(options)))
    streamlit_cli.main(["run", str(APP_FOLDER / "app.py"), *server_flags(options)], standalone_mode=False)


def server_flags(options: Namespace) -> list[str]:
    """Only flags overrule the settings that lie beside the app."""
    flags = [f"--server.address={options.host}"]
    if options.port:
        flags.append(f"--server.port={options.port}")
    if options.allow_host or options.host not in LOOPBACK:
        flags += [f"--server.allowedHosts={name}" for name in (*LOOPBACK, *(options.allow_host or ["*"]))]
    if _is_for_others(options):
        flags.append(f"--server.maxUploadSize={_HOSTED_UPLOAD}")
    if options.no_browser or _is_for_others(options):
        flags.append("--server.headless=true")
    return flags


def _is_for_others(options: Namespace) -> bool:
    return bool(options.hosted or options.allow_host or options.host not in LOOPBACK)
