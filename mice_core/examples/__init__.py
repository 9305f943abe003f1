"""The bundled real table."""

from pathlib import Path

import pandas as pd

from mice_core.plan import Plan
from mice_core.tables import read_table

NHANES_PATH = Path(__file__).with_name("nhanes_adults.csv")
NHANES_CREDIT = (
    "5,265 examined adults from the US National Health and Nutrition Examination Survey 2017-2018, by the CDC's "
    "National Center for Health Statistics (NCHS), by way of the nhanes package (MIT). The NCHS allows statistical "
    "use only and forbids any attempt to identify a person. Survey weights are left out, so results describe this "
    "sample and not the US population."
)


def nhanes() -> pd.DataFrame:
    return read_table(NHANES_PATH)


def nhanes_plan() -> Plan:
    """An analysis, and the order of one scale, which a CSV file cannot hold. The rest is left to `suggest`."""
    education = ["Below 9th grade", "9th-11th grade", "High school", "Some college", "College graduate"]
    return Plan.from_dict(
        {
            "analysis": {"formula": "hdl ~ age + sex + bmi + I(bmi**2)", "family": "linear"},
            "variables": {"education": {"levels": education}},
        }
    )
