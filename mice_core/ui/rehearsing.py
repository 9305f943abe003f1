"""The Check page's rehearsal."""

from __future__ import annotations

import streamlit as st

from mice_core.charts import style
from mice_core.charts.recovery import recovery_chart, shift_chart
from mice_core.checks import Rehearsal, rehearse
from mice_core.checks.rehearsal import AS_RUN, COMPLETE_CASES, REIMPUTED
from mice_core.result import Result
from mice_core.ui import jobs, session, widgets
from mice_core.ui.text import listed

_REHEARSING = "Rehearsing"
_MEANINGS = {AS_RUN: style.TRUTH, REIMPUTED: style.IMPUTED, COMPLETE_CASES: style.OBSERVED}


def show(result: Result) -> None:
    rehearsed, seed = session.notes().get("rehearsal", (None, 0))
    seed *= rehearsed == id(result)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            "Hide observed values the way the real ones went missing, impute them under the same plan, "
            "and see how well they and the analysis come back."
        )
        st.button(
            "Hide other values" if seed else "Rehearse",
            type="secondary" if seed else "primary",
            on_click=session.notes().update,
            args=({"rehearsal": (id(result), seed + 1)},),
        )
    if not seed:
        return
    processes = jobs.processes()
    rehearsal = jobs.run(_REHEARSING, lambda progress: rehearse(result, seed, progress, **processes), result, seed)
    _values(result, rehearsal)

    st.subheader("The estimates", anchor=False)
    drawn = session.cached("rehearsed", lambda: style.spec(shift_chart(rehearsal.estimates, _MEANINGS)), rehearsal)
    widgets.chart(drawn, "rehearsed estimates")
    st.caption(
        "Hiding values moves an estimate by chance, and widens its interval. A shift that comes back with other hidden "
        "values is the models' doing. These values are missing at random by design, which the real gaps may not be."
    )


def _values(result: Result, rehearsal: Rehearsal) -> None:
    table = rehearsal.variables.sort_values(["is_missed", "hidden"], ascending=False)
    if table["is_missed"].any():
        widgets.verdict("caution", f"**Not well recovered:** {listed(table.index[table['is_missed']])}.")
    elif (table["verdict"] == "Recovered").any():
        widgets.verdict(
            "fine", f"**The {table['hidden'].sum():,} hidden values were recovered** as right models would."
        )
    else:
        widgets.verdict("note", "Too few values could be hidden to judge their recovery.")
    figures, picture = st.columns([5, 4], gap="medium")
    with figures:
        number = st.column_config.NumberColumn
        st.dataframe(
            table[["verdict", "hidden", "bias", "spread"]].assign(covered=100 * table["covered"]),
            placeholder="",
            column_config={
                "variable": "Variable",
                "verdict": "Verdict",
                "hidden": number("Hidden", format="localized"),
                "bias": number("Bias", format="%+.2f"),
                "spread": number("Spread", format="%.2f"),
                "covered": number("Covered", format="%.0f%%"),
            },
            alt="How well each variable's hidden values were recovered",
        )
        st.caption(
            "Bias is in standard deviations or, for a category, in a level's share. Spread is the imputed over the "
            f"true. A right model's imputations span the true value {table['expected'].iloc[0]:.0%} of the time."
        )
    with picture:
        name = widgets.pick_variable(list(table.index))
        values, is_category = rehearsal.values[rehearsal.values["variable"] == name], result.layout.columns[name].levels
        drawn = session.cached(
            "recovery", lambda: style.spec(recovery_chart(values, name, bool(is_category))), rehearsal, name
        )
        widgets.chart(drawn, "recovered values")
