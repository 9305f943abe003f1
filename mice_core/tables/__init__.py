"""Files in and out."""

from pathlib import Path

import pandas as pd


def read_table(source: str | Path) -> pd.DataFrame:
    return pd.read_csv(source, keep_default_na=False, na_values=["", "NA", "."], float_precision="round_trip")
