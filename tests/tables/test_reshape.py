import numpy as np
import pandas as pd
import pytest

from mice_core.errors import InputError
from mice_core.tables import to_wide

LONG = pd.DataFrame(
    {
        "id": ["b", "b", "a", "a", "c"],
        "visit": [2, 1, 1, 2, 1],
        "sex": [None, "F", "M", "M", "F"],
        "weight": [61, 60, 80, np.nan, 70],
    },
    index=[0, 0, 1, 1, 2],
)


def test_what_varies_gets_a_column_for_each_occasion():
    expected = {
        "id": ["b", "a", "c"],
        "sex": ["F", "M", "F"],
        "weight_1": [60.0, 80, 70],
        "weight_2": [61, np.nan, np.nan],
    }
    pd.testing.assert_frame_equal(to_wide(LONG, "id", "visit"), pd.DataFrame(expected))


@pytest.mark.parametrize(
    ("table", "occasion", "cause"),
    [
        (LONG, "visits", "Did you mean 'visit'"),
        (LONG, "sex", "'sex' has gaps"),
        (LONG, "id", "two different"),
        (LONG.assign(visit=1), "visit", "'id' b has more than one row for 'visit' 1"),
    ],
)
def test_rows_that_cannot_be_placed_are_refused(table, occasion, cause):
    with pytest.raises(InputError, match=cause):
        to_wide(table, "id", occasion)
