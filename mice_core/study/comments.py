"""What a named person said about one decision or finding."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Literal
from uuid import uuid4

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

Verdict = Literal["accepted", "to be changed"]
LONGEST_NAME = 100
LONGEST_TEXT = 5_000


class Comment(BaseModel):
    model_config = ConfigDict(frozen=True)

    subject: str  # the key of what it is about
    title: str  # of that subject, which may since have gone
    covers: str  # the subject's digest at the time
    author: str = Field(min_length=1, max_length=LONGEST_NAME)
    text: str = Field("", max_length=LONGEST_TEXT)
    verdict: Verdict | None = None
    time: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    id: str = Field(default_factory=lambda: uuid4().hex)
