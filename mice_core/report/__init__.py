"""What people take away: the report, a methods paragraph, a descriptive table and a script."""

from mice_core.report.descriptive import descriptive_table
from mice_core.report.document import prepare_report, report_html, save_report
from mice_core.report.methods import methods_paragraph
from mice_core.report.plain import estimates_in_words
from mice_core.report.script import script

__all__ = [
    "descriptive_table",
    "estimates_in_words",
    "methods_paragraph",
    "prepare_report",
    "report_html",
    "save_report",
    "script",
]
