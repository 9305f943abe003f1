"""On R's airquality, R's `mice::as.mids` reads our completed.csv and `mice::pool` repeats our estimates.csv."""

import argparse
import io
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks import common

FORMULA = "Ozone ~ Solar.R + Wind + Temp"
FIGURES = ["estimate", "std_error", "df"]
FOUR_DIGITS = 5e-5


def pooled_by_r(completed: Path) -> pd.DataFrame:
    pooled = pd.read_csv(io.StringIO(common.rscript(common.HERE / "pool_peer.R", completed, FORMULA)), index_col=0)
    return pooled.rename(index={"(Intercept)": "Intercept"}, columns={"std.error": "std_error"})


def main() -> int:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as name:
        data, out = Path(name) / "airquality.csv", Path(name) / "out"
        data.write_text(common.rscript("-e", "write.csv(airquality, row.names = FALSE)"))
        options = ["--analysis", FORMULA, "-m", "20", "--seed", "1", "--out", str(out)]
        subprocess.run([*common.COMMAND, "run", str(data), *options], check=True, stdout=sys.stderr)
        theirs = pooled_by_r(out / "completed.csv")
        ours = pd.read_csv(out / "estimates.csv", index_col=0).loc[theirs.index, FIGURES]

    gaps = (ours / theirs - 1).abs().max(axis=1, skipna=False)
    rows = [
        {"Term": term}
        | {f"{figure}, ours / R": f"{ours.at[term, figure]:.6g} / {theirs.at[term, figure]:.6g}" for figure in FIGURES}
        | {"Largest relative gap": f"{gap:.1e}", "Verdict": common.verdict(gap < FOUR_DIGITS)}
        for term, gap in gaps.items()
    ]
    print(common.markdown(rows))
    print(f"\n{common.environment(common.python_versions() | common.r_versions())}")
    return int(not (gaps < FOUR_DIGITS).all())


if __name__ == "__main__":
    sys.exit(main())
