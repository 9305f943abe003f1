"""Whom this server serves: its own user, or a room of visitors."""

from __future__ import annotations

import os

import streamlit as st

from mice_core.environment import HOSTED, LOOPBACK


def is_hosted() -> bool:
    """Anything but a server for this machine alone counts as hosted, however it was started."""
    is_private = st.get_option("server.address") in LOOPBACK and {*st.get_option("server.allowedHosts")} <= {*LOOPBACK}
    return bool(os.environ.get(HOSTED)) or not is_private
