"""What a column's name says, and how it is written in a formula."""

import re

PLAIN_NAME = r"[^\W\d][\w.]*"
IDENTIFIER = re.compile(
    r"(?i:(^|[\W_])(id|identifier|uuid|seqn|mrn)$|^id[\W_]|^unnamed|^[ps]id$|^usubjid$"
    r"|^(subject|patient|participant|person|respondent|record|pat|subj)[\W_]?(id|no|nr|number)?$)|[a-z](Id|ID)$"
)
TIME = re.compile(r"(?i)(^|[\W_])(year|yr|month|week|day|hour|time|period|age|dose)s?($|[\W_])")
UNORDERED = re.compile(
    r"(?i)(^|[\W_])(race|ethnic\w*|marital|region|country|state|province|religion|occupation|language|site|cent(er|re)"
    r"|arm|treatment|trt|diagnosis|type|species)($|[\W_])"
)


def quoted(name: str) -> str:
    is_plain = re.fullmatch(PLAIN_NAME, name) and name not in ("and", "or")
    return name if is_plain else "`" + name.replace("`", "``") + "`"
