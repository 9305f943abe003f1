"""The plan: an immutable value that saves to TOML. A key that is absent is open to `suggest`."""

from __future__ import annotations

import math
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError, model_validator

from mice_core.errors import InputError, did_you_mean
from mice_core.files import write_atomically

FORMAT = 1

Kind = Literal["continuous", "count", "binary", "ordinal", "nominal"]
Family = Literal["linear", "logistic", "poisson", "cox"]
Place = Literal["before_outcome", "after_outcome", "covariates_only"]
Level = str | bool | int | float


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Analysis(_Section):
    formula: str
    family: Family | None = None  # open: cox for Surv(...), otherwise linear
    compatible: bool = True
    cluster: str | None = None  # a column; gives cluster-robust standard errors
    weights: str | None = None  # a column of sampling weights


class Variable(_Section):
    kind: Kind | None = None
    levels: tuple[Level, ...] | None = None
    role: Literal["ignore"] | Place | None = None
    missing_codes: tuple[Level, ...] | None = None  # empty: values such as 999 are real

    lower: float | str | None = None  # a number, or the name of a column
    upper: float | str | None = None
    detection_limit: FiniteFloat | None = None
    top_code: FiniteFloat | None = None
    derived: str | None = None
    only_if: str | None = None  # a condition; elsewhere the variable does not apply
    otherwise: FiniteFloat | None = None  # its value where it does not apply; open: left empty

    model: str | None = None
    point_masses: tuple[FiniteFloat, ...] | None = None  # of a two-part model
    positive_part: str | None = None  # a two-part model's model for the other values
    predictors: tuple[str, ...] | None = None
    varying_spread: bool | None = None

    assumed: tuple[str, ...] | None = None  # keys that `suggest` inferred and nobody has confirmed
    reason: str | None = None

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        lower, upper = self.bounds
        if not lower < upper:
            raise ValueError("lower must be below upper")
        if self.levels is not None and len(set(self.levels)) < len(self.levels):
            raise ValueError("a level is listed twice")
        return self

    @property
    def bounds(self) -> tuple[float, float]:
        """The bounds that hold for every row."""
        return (
            self.lower if isinstance(self.lower, float) else -math.inf,
            self.upper if isinstance(self.upper, float) else math.inf,
        )


class Sensitivity(_Section):
    """What if a variable's missing values differ by each of `deltas`, on its model's scale?"""

    variable: str
    deltas: Annotated[tuple[FiniteFloat, ...], Field(min_length=1, max_length=25)] | None = None
    where: str | None = None  # a condition that picks the rows to shift
    term: str | None = None  # the estimate to follow


class Plan(_Section):
    analysis: Analysis | None = None
    by: str | None = None  # impute each level of this column separately
    variables: dict[str, Variable] = {}
    sensitivity: Sensitivity | None = None
    declined: dict[str, tuple[str, ...]] | None = None  # by column, the kinds of question that were answered with no
    suggested_for: str | None = None  # the formula for which `suggest` made its assumptions

    def variable(self, name: str) -> Variable:
        return self.variables.get(name, _OPEN)

    def updated(self, changes: Mapping[str, Any]) -> Plan:
        """A plan with the nested `changes` merged in. `None` removes a key."""
        return Plan.from_dict(_merged(self.to_dict(), changes))

    def with_variable(self, name: str, /, **changes: Any) -> Plan:
        return self.updated({"variables": {name: changes}})

    def decided(self, name: str, /, **changes: Any) -> Plan:
        """`with_variable`, for a user's own choice: these keys are no longer assumptions."""
        variable = self.variable(name)
        assumed = [key for key in variable.assumed or () if key not in changes]
        if any(changes.get(key, getattr(variable, key)) != getattr(variable, key) for key in _RECORDING):
            # What was assumed of its values, such as a bound at what proves to be a top code, no longer stands.
            assumed, changes = [], dict.fromkeys([*assumed, "reason"]) | changes
        is_overruled = any(key in changes for key in ("model", "positive_part", "varying_spread", "predictors"))
        return self.with_variable(
            name, **{"reason": None} | changes if is_overruled else changes, assumed=assumed or None
        )

    def imputes_like(self, other: Plan) -> bool:
        """Whether the two differ only in what has no effect on the imputations."""

        def essence(plan: Plan) -> dict[str, Any]:
            notes = dict.fromkeys(("sensitivity", "declined", "suggested_for"), True)
            remarks = notes | {"variables": {"__all__": {"assumed", "reason"}}}
            content = plan.model_dump(exclude=remarks, exclude_none=True)  # type: ignore[arg-type]
            return content | {"variables": {name: keys for name, keys in content["variables"].items() if keys}}

        return essence(self) == essence(other)

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, **_as_lists(self.model_dump(exclude_none=True))}

    def to_toml(self) -> str:
        return tomli_w.dumps(self.to_dict())

    def save(self, path: str | Path) -> None:
        write_atomically(path, self.to_toml().encode())

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> Plan:
        if not isinstance(content, Mapping):
            raise InputError("A plan is a table of keys such as 'analysis' and 'variables'.")
        if (version := content.get("format", FORMAT)) != FORMAT:
            raise InputError(
                f"This plan has format {version!r}, and this release reads format {FORMAT}. "
                "It may come from a newer MICE Workbench."
            )
        try:
            return cls.model_validate({key: value for key, value in content.items() if key != "format"})
        except ValidationError as error:
            raise InputError(_explained(error)) from None

    @classmethod
    def from_toml(cls, text: str | bytes) -> Plan:
        try:
            content = tomllib.loads(text if isinstance(text, str) else text.decode("utf-8-sig"))
        except (ValueError, RecursionError) as error:
            raise InputError(f"The plan is not valid TOML in UTF-8: {error}") from None
        return cls.from_dict(content)

    @classmethod
    def load(cls, path: str | Path) -> Plan:
        try:
            return cls.from_toml(Path(path).read_bytes())
        except OSError as error:
            raise InputError(f"Cannot read the plan '{path}': {error.strerror}.") from None


_OPEN = Variable()
_RECORDING = ("detection_limit", "top_code", "missing_codes", "only_if")
_KEYS = [key for section in (Plan, Analysis, Variable, Sensitivity) for key in section.model_fields]


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        merged[key] = _merged(merged.get(key, {}), value) if isinstance(value, Mapping) else value
    return {key: value for key, value in merged.items() if value is not None}


def _as_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_lists(inner) for key, inner in value.items()}
    return list(value) if isinstance(value, tuple) else value


def _explained(error: ValidationError) -> str:
    first = error.errors()[0]
    path = [str(part) for part in first["loc"]]
    if first["type"] == "extra_forbidden":
        return f"The plan has an unknown key '{'.'.join(path)}'.{did_you_mean(path[-1], _KEYS)}"
    cause = first["msg"].removeprefix("Value error, ").replace("a valid tuple", "a list")
    return f"The plan's '{'.'.join(path[:3])}' is wrong: {cause[0].lower()}{cause[1:]}."


def as_plan(plan: Plan | Mapping[str, Any] | None) -> Plan:
    return plan if isinstance(plan, Plan) else Plan.from_dict({} if plan is None else plan)
