"""The Impute page's verdict on the chains, and their traces."""

from __future__ import annotations

from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from mice_core.charts import style
from mice_core.charts.traces import traces
from mice_core.result import MOST_ITERATIONS, Result
from mice_core.sampler.run import BLOCK
from mice_core.sampler.settling import LARGEST_RHAT
from mice_core.ui import session, widgets
from mice_core.ui.text import listed
from mice_core.words import counted

_TITLES = {"mean": "Mean of imputed {}", "sd": "SD of imputed {}", "coefficient": "Coefficient of {}"}


def show(result: Result) -> None:
    if not result.settling.quantities:
        widgets.verdict("note", "There were no gaps to fill, so every imputation is the table itself.")
        return
    table = session.cached("settling", lambda: _by_subject(result), result)
    _verdict(result, table)
    overview, detail = st.columns([2, 3], gap="medium")
    subjects = list(table["Trace"])
    with detail:
        subject = widgets.pick_variable(subjects, "Trace")
        for statistic, name in table.loc[subjects.index(subject), "quantities"]:
            spec = session.cached("trace", partial(_trace, result, statistic, name), result, statistic, name)
            widgets.chart(spec, f"trace of {statistic}")

    def chosen() -> None:
        for row, _ in st.session_state["traces"].selection.cells:
            widgets.focus(subjects[row])

    with overview:
        st.dataframe(
            widgets.marked(table.drop(columns="quantities"), "State"),
            hide_index=True,
            key="traces",
            on_select=chosen,
            selection_mode="single-cell",
            column_config={"R-hat": st.column_config.NumberColumn(format="%.2f")},
            alt="Whether each trace has settled",
        )
        st.caption(
            "A thin line is one chain, and the thick line their average. Settled chains mingle in a level band. "
            f"R-hat compares the spread between chains with that within them, and should be below {LARGEST_RHAT}."
        )


def _by_subject(result: Result) -> pd.DataFrame:
    """A row for each variable and each coefficient, the unsettled first."""
    settling = result.settling
    subjects = [f"coefficient of {name}" if kind == "coefficient" else name for kind, name in settling.quantities]
    each = pd.DataFrame(
        {"Trace": subjects, "quantity": settling.quantities, "rhat": settling.rhat, "settled": settling.is_settled}
    )
    table = each.groupby("Trace", sort=False).agg(
        settled=("settled", "all"), rhat=("rhat", "max"), quantities=("quantity", list)
    )
    table = table.sort_values("settled", kind="stable").reset_index()
    marks = np.where(table["settled"], f"{widgets.MARKS['fine']} settled", f"{widgets.MARKS['caution']} moving")
    table["settled"] = marks if _can_tell(result) else "too few iterations"
    return table.rename(columns={"settled": "State", "rhat": "R-hat"})


def _can_tell(result: Result) -> bool:
    return result.iterations >= BLOCK


def _verdict(result: Result, table: pd.DataFrame) -> None:
    run = f"{counted(result.m, 'imputation')}, {counted(result.iterations, 'iteration')} each."
    moving = table.loc[table["State"].str.endswith("moving"), "Trace"]
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        if not _can_tell(result):
            widgets.verdict("caution", f"**Too few iterations to tell** whether the chains have settled. {run}")
        elif not result.settling.all_settled:
            widgets.verdict("problem", f"**The chains have not settled**: {listed(moving, 4)} still moved. {run}")
        elif len(moving):
            widgets.verdict("fine", f"**The estimates have settled**, though {listed(moving, 4)} mixed slowly. {run}")
        else:
            widgets.verdict("fine", f"**The chains have settled.** {run}")
        longer = min(MOST_ITERATIONS, max(2 * BLOCK, 2 * result.iterations))
        if longer > result.iterations:
            st.button(
                "Run longer",
                on_click=session.start_imputing,
                kwargs={"iterations": longer},
                help=f"To {longer} iterations",
            )


def _trace(result: Result, statistic: str, name: str) -> style.Spec:
    position = result.settling.quantities.index((statistic, name))
    values = np.array([chain.trace[:, position] for chain in result.chains])
    chain, iteration = np.indices(values.shape).reshape(2, -1) + 1
    frame = pd.DataFrame({"chain": chain, "iteration": iteration, "value": values.ravel()})
    return style.spec(traces(frame, _TITLES[statistic].format(name)))
