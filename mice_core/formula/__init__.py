"""Formulas and expressions, read by a small parser and interpreted through an allow-list. Nothing is executed."""

from mice_core.formula.analysis import AnalysisModel
from mice_core.formula.expressions import Expression, Values, expression
from mice_core.formula.formula import Formula, parse_formula, parse_terms
from mice_core.formula.terms import Term, bind
from mice_core.names import quoted

__all__ = [
    "AnalysisModel",
    "Expression",
    "Formula",
    "Term",
    "Values",
    "bind",
    "expression",
    "parse_formula",
    "parse_terms",
    "quoted",
]
