"""Where the analysis's standard errors are not the usual ones."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from mice_core.checks.run import Run
from mice_core.errors import InputError
from mice_core.findings import Finding, Remedy


def overdispersion(run: Run) -> Iterator[Finding]:
    with suppress(InputError):  # an analysis that fails has its own finding
        if (ratio := run.pool().attrs["dispersion"]) > 1:
            message = (
                f"The counts vary {ratio:.1f} times as much as a Poisson analysis assumes, "
                "so its standard errors are robust (jackknife) ones."
            )
            yield Finding(None, "overdispersion", "note", message, Remedy("Say so with the results."), size=ratio)
