"""What a column's name says, and how it is written in a formula."""

import re

PLAIN_NAME = r"[^\W\d][\w.]*"
IDENTIFIER = re.compile(
    r"(?i:(^|[\W_])(id|identifier|uuid|seqn|mrn)$|^id[\W_]|^unnamed|^[ps]id$|^usubjid$"
    r"|^(subject|patient|participant|person|respondent|record|pat|subj)[\W_]?(id|no|nr|number)?$)|[a-z](Id|ID)$"
)


def quoted(name: str) -> str:
    is_plain = re.fullmatch(PLAIN_NAME, name) and name not in ("and", "or")
    return name if is_plain else "`" + name.replace("`", "``") + "`"
