"""What may be typed."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mice_core import __version__
from mice_core.environment import PASSPHRASE

_READING = ("format", "encoding", "delimiter", "decimal", "header_row", "sheet", "missing", "tidy", "catalog")


def app_parser() -> ArgumentParser:
    parser = ArgumentParser(
        "mice-workbench",
        usage="%(prog)s [DATA-OR-STUDY] [--port N] [--host H] ...\n       %(prog)s run DATA ... --out DIR",
        description="Choose and check multiple-imputation models. This opens the app in your browser.",
        epilog="`mice-workbench run --help` tells how to impute without the app.",
    )
    add = parser.add_argument
    add("data", nargs="?", type=Path, metavar="DATA-OR-STUDY", help="a table, or a saved study (.mice), to open")
    add("--port", type=int, metavar="N", help="default: 8501, or the next that is free")
    add("--no-browser", action="store_true", help="only print the address")
    add("--version", action="version", version=f"%(prog)s {__version__}")
    add = parser.add_argument_group("hosting for others; nothing of theirs is written to disk").add_argument
    add("--host", default="127.0.0.1", metavar="H", help="the address to listen on; 0.0.0.0 serves the network")
    add("--allow-host", action="append", default=[], metavar="NAME", help="a name to answer under; may be repeated")
    add("--hosted", action="store_true", help="treat visitors as strangers even on loopback, as behind a tunnel")
    add("--passphrase", metavar="TEXT", help=f"ask visitors for this; or set {PASSPHRASE}")
    _add_reading(parser)
    return parser


def run_parser() -> ArgumentParser:
    parser = ArgumentParser(
        "mice-workbench run",
        description="Impute a table, and write completed.csv, plan.toml, estimates.csv, report.html and study.mice.",
    )
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="a table in any supported format, or a saved study (.mice)")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder to write to")
    add("--plan", type=Path, metavar="P", help="a plan in TOML; what it leaves open is suggested")
    add("--analysis", metavar="FORMULA", help="such as 'y ~ x + z'; it replaces the plan's")
    add("--family", metavar="F", help="linear, logistic, poisson or cox")
    add("-m", type=int, metavar="N", help="the number of imputations (default: 20)")
    add("--iterations", type=int, metavar="N", help="default: until the chains have settled")
    add("--seed", type=int, metavar="S", help="default: 1")
    add("--quiet", action="store_true", help="show no progress")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--workers", type=int, metavar="N", help="processes for long runs (default: all cores)")
    add("--scheduler", metavar="ADDRESS", help="run the chains on this Dask cluster")
    _add_reading(parser)
    return parser


def _add_reading(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading the table; each is worked out from the file unless given").add_argument
    add("--format", help="text, excel, spss, stata, sas, xport, r or parquet")
    add("--encoding", help="such as utf-8 or cp1252")
    add("--delimiter", type=lambda text: "\t" if text in ("tab", r"\t") else text, help="one character, or 'tab'")
    add("--decimal", metavar="MARK", help="'.' or ','")
    add("--header-row", type=int, metavar="N", help="counted from 1; 0 if there are no column names")
    add("--sheet", help="of a workbook, or a data frame in an R workspace")
    add("--missing", action="append", metavar="ENTRY", help="an entry that means missing; may be repeated")
    add("--no-tidy", dest="tidy", action="store_false", default=None, help="keep levels' letter case, and footnotes")
    add("--catalog", type=Path, metavar="FILE", help="a SAS formats catalogue, for value labels")


def reading_options(options: Namespace) -> dict[str, Any]:
    from mice_core.tables.reading import MISSING

    given = {name: getattr(options, name) for name in _READING if getattr(options, name) is not None}
    return given | ({"missing": (*MISSING, *options.missing)} if options.missing else {})
