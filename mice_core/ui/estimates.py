"""The Results page's pooled analyses, means and proportions."""

from __future__ import annotations

import math
import warnings
from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from mice_core.charts import style
from mice_core.charts.fitted import fitted_chart
from mice_core.charts.forest import forest, intervals
from mice_core.errors import InputError
from mice_core.findings import ranked
from mice_core.inference.curves import FittedCurve, variables_of, worth_drawing
from mice_core.inference.pooling import RATIO_NAMES
from mice_core.plan import Family
from mice_core.report.plain import estimates_in_words
from mice_core.result import MOST_IMPUTATIONS, Result
from mice_core.study import Settings
from mice_core.tables import to_csv_bytes
from mice_core.ui import analysis, jobs, session, widgets
from mice_core.ui.text import code, literal
from mice_core.words import p_value, short

_MOST_DRAWN = 25
_MEANINGS = {
    "Missing information": "The share of the estimate's variance that is owed to the gaps.",
    "Monte Carlo error": "How much the estimate would vary with another seed.",
    "p": "How often so large an estimate would arise by chance if there were no effect.",
    "df": "Degrees of freedom, by Barnard and Rubin.",
}


@dataclass(frozen=True, eq=False)
class _Pooled:
    table: pd.DataFrame
    tests: pd.DataFrame
    needed: int
    complete: pd.DataFrame | None
    refusal: str = ""  # why the complete cases could not be fitted


def _pool(result: Result, formula: str | None, family: Family | None) -> _Pooled:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # shown as findings instead
        table = result.pool(formula, family)
    pooled = (table, result.test(formula, family), result.imputations_needed(formula, family))
    try:
        return _Pooled(*pooled, result.complete_cases(formula, family))
    except InputError as error:
        return _Pooled(*pooled, None, str(error))


def pooled_analysis(result: Result, formula: str | None = None, family: Family | None = None) -> None:
    """The planned analysis, or a further one."""
    pooled = jobs.run("Pooling", lambda progress: _pool(result, formula, family), result, formula, family)
    table, about = pooled.table, pooled.table.attrs
    if formula:
        widgets.findings(ranked(about["findings"]), "further", most=2, impute=True)
    event = f" The event is {code(about['event'])}." if about["event"] else ""
    st.markdown(
        f"{analysis.FAMILIES[about['family']]} regression {code(about['formula'])} on {about['rows']:,} rows, "
        f"pooled over {result.m} imputations.{event}"
    )
    _show(_readable(table, RATIO_NAMES.get(about["family"])), "Pooled estimates")
    _name_references(result, table)
    with st.container(horizontal=True, vertical_alignment="center"):
        _enough(result, pooled.needed)
        _download(table, "estimates.csv", "Estimates (CSV)")
    if sentences := estimates_in_words(result.analysis(formula, family), result.layout.columns, table):
        with st.expander("In words"):
            st.markdown("\n".join(f"- {literal(sentence)}" for sentence in sentences[:_MOST_DRAWN]))
            st.caption("Each compares rows that are alike in the other variables of the analysis. It shows no cause.")
    _fitted_curve(result, formula, family)
    _beside_complete_cases(pooled, result)
    if len(pooled.tests):
        with st.expander("Test each term as a whole", expanded=bool((pooled.tests["df1"] > 1).any())):
            st.caption("Are all of a term's coefficients zero? This (D1) is the test for a category or a spline.")
            tests = pooled.tests.rename(columns={"statistic": "F", "p_value": "p"}).rename_axis("Term")
            texts = {
                "F": tests["F"].map(_figure),
                "df2": tests["df2"].map("{:,.0f}".format),
                "p": tests["p"].map(p_value),
            }
            _show(tests.assign(**texts, df1=tests["df1"].map(str)), "Tests of whole terms")


def _fitted_curve(result: Result, formula: str | None, family: Family | None) -> None:
    model = result.analysis(formula, family)
    names, bent = variables_of(result.layout, model), worth_drawing(result.layout, model)
    if not names:
        return
    key = f"curve {model.plan.formula}"
    box = st.expander("Fitted curve", expanded=bool(bent), key=key, on_change="rerun")
    if not box.open:
        return
    with box, widgets.refusals():
        left, right = st.columns(2)
        along = left.selectbox("Along", names, names.index(bent[0][0]) if bent else 0, key=f"{key} along")
        others = [None, *(name for name in names if name != along)]
        usual = others.index(dict(reversed(bent)).get(along))
        by = right.selectbox("By", others, usual, lambda name: name or "No groups", key=f"{key} by {along}")

        def drawn() -> tuple[style.Spec, FittedCurve]:
            curve = result.curve(along, by, formula, family)
            return style.spec(fitted_chart(curve.table, along, by, curve.quantity, bool(curve.reference))), curve

        spec, curve = session.cached("fitted curve", drawn, result, formula, family, along, by)
        widgets.chart(spec, "fitted curve")
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(literal(curve.caption))
            _download(curve.table.set_index("group"), "curve.csv", "Curve (CSV)")


def _name_references(result: Result, table: pd.DataFrame) -> None:
    """A term such as `sex[T.Male]` does not say what it is compared with."""
    factors = {part.partition("[T.")[0] for term in table.index for part in term.split(":") if "[T." in part}
    columns = [column for name, column in result.layout.columns.items() if name in factors and column.levels]
    if columns:
        firsts = ", ".join(f"**{literal(column.levels[0])}** for {code(column.name)}" for column in columns)
        st.caption(f"A level is compared with the reference: {firsts}. Data, under Columns, sets the order of levels.")


def _enough(result: Result, needed: int) -> None:
    if needed <= result.m:
        st.caption(f"{result.m} imputations are enough for standard errors that vary by under 5% with the seed.")
        return
    m, usual = min(math.ceil(needed / 10) * 10, MOST_IMPUTATIONS), Settings().m
    if result.m < usual < needed:  # the figure rests on so few that it is mostly a safety margin
        m, advice = usual, f"{result.m} imputations are a first look. Make {usual} before you report standard errors."
    else:
        advice = f"Standard errors still vary with the seed. **{m} imputations** would hold them to 5%."
    st.markdown(f"{widgets.badge('caution' if needed > 2 * result.m else 'note')} {advice}")
    st.button(f"Impute {m}", on_click=session.start_imputing, kwargs={"m": m})


def _beside_complete_cases(pooled: _Pooled, result: Result) -> None:
    terms, complete = pooled.table.drop(index="Intercept", errors="ignore"), pooled.complete
    if terms.empty:
        return
    st.subheader("Beside the complete cases", anchor=False)
    if complete is None:
        st.caption(f"The complete cases alone cannot be fitted. {literal(pooled.refusal)}")
    else:
        st.caption(
            f"Leaving out rows with a gap would keep {complete.attrs['rows']:,} of {pooled.table.attrs['rows']:,}. "
            "The two may rightly differ. Each term has its own scale, and the dashed line marks no effect."
            + (f" The first {_MOST_DRAWN} terms are drawn." if len(terms) > _MOST_DRAWN else "")
        )
    title = f"{RATIO_NAMES.get(pooled.table.attrs['family'], 'estimate').capitalize()}, with its 95% interval"
    drawn = terms.head(_MOST_DRAWN)
    spec = session.cached("forest", lambda: style.spec(forest(drawn, complete, title)), result, pooled)
    widgets.chart(spec, "forest plot")
    if complete is not None:
        with st.expander("The complete cases' estimates"):
            _show(_readable(complete, RATIO_NAMES.get(complete.attrs["family"])), "Complete-case estimates")


def further(result: Result) -> None:
    notes = session.notes()
    formula, family = notes.get("further analysis", ("", "linear"))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        analysis.fields(result.layout, formula, family, lambda *new: notes.update({"further analysis": new}), "further")
    if formula:
        pooled_analysis(result, formula, family)
    else:
        st.caption("Fit another model to the same imputations. You are told of any term that they did not represent.")


def means(result: Result) -> None:
    layout = result.layout
    left, right = st.columns(2)
    with left:
        name = widgets.pick_variable(list(dict.fromkeys([*layout.outcomes, *layout.incomplete, *layout.usable])))
    groups = [other for other in layout.usable if layout.columns[other].levels and other != name]
    by = right.selectbox("By", groups, None, placeholder="All rows together")
    table = jobs.run("Pooling means", lambda progress: result.means(name, by), result, name, by)
    are_shares = bool(layout.columns[name].levels)
    labels = [
        ": ".join(map(str, [*([group] if by else []), *([level] if are_shares else [])])) or "All rows"
        for group, level in table.index
    ]
    flat = table.set_axis(pd.Index(labels, name="label"))
    _show(_readable(flat, None, "Proportion" if are_shares else "Mean").rename_axis(by or name), "Pooled means")
    title = f"{'Proportion at each level of' if are_shares else 'Mean of'} {name}, with its 95% interval"
    drawn = flat.head(2 * _MOST_DRAWN).reset_index()
    widgets.chart(
        session.cached("means", lambda: style.spec(intervals(drawn, title, are_shares)), result, table), "means"
    )
    _download(table, "means.csv", "This table (CSV)")


def _readable(table: pd.DataFrame, ratio: str | None, estimate: str = "Estimate") -> pd.DataFrame:
    """Rounded for reading. Downloads keep every digit."""

    def interval(low: str, high: str) -> pd.Series:
        return table[low].map(_figure) + " to " + table[high].map(_figure)

    columns: dict[str, pd.Series] = {}
    if ratio:
        is_ratio = table.index != "Intercept"
        columns |= {
            ratio.capitalize(): table["ratio"].map(_figure).where(is_ratio, ""),
            "95% interval": interval("ratio_low", "ratio_high").where(is_ratio, ""),
        }
    columns[f"Log {ratio}" if ratio else estimate] = table["estimate"].map(_figure)
    columns.setdefault("95% interval", interval("ci_low", "ci_high"))
    formats: dict[str, tuple[str, Any]] = {
        "std_error": ("Standard error", _figure),
        "p_value": ("p", p_value),
        "df": ("df", "{:,.0f}".format),
        "fmi": ("Missing information", "{:.1%}".format),
        "mc_error": ("Monte Carlo error", short),
    }
    columns |= {title: table[name].map(written) for name, (title, written) in formats.items() if name in table}
    return pd.DataFrame(columns).rename_axis("Term")


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 1_000 <= abs(value) < 1e12 else f"{value:#.4g}"


def _show(table: pd.DataFrame, description: str) -> None:
    config = {name: st.column_config.Column(help=_MEANINGS.get(name)) for name in table}
    longest = max(len(str(label)) for label in (table.index.name, *table.index))
    config["_index"] = st.column_config.Column(width=min(24 + 7 * longest, 360))  # or it keeps an earlier table's
    height: Any = "content" if len(table) <= _MOST_DRAWN else 600
    st.dataframe(table, column_config=config, height=height, alt=description)


def _download(table: pd.DataFrame, name: str, label: str) -> None:
    st.download_button(
        label, lambda: to_csv_bytes(table), name, "text/csv", on_click="ignore", icon=":material/download:"
    )
