"""Text to a syntax tree and back. One grammar serves formulas, derived variables and conditions."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

from mice_core.errors import InputError
from mice_core.names import PLAIN_NAME, quoted

MAX_TOKENS = 600
_MAX_DEPTH = 40

_TOKEN = re.compile(
    rf"""\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<word>{PLAIN_NAME})
    |(?P<name>`(?:[^`]|``)+`)|(?P<text>'(?:[^']|'')*'|"(?:[^"]|"")*")|(?P<sign>\*\*|[<>=!]=|[-+*/:^~()<>=,&|]))""",
    re.VERBOSE,
)
_BINDING = {"~": 1, "=": 2, "or": 3, "and": 4, "+": 6, "-": 6, "*": 7, "/": 7, ":": 8, "**": 10, "^": 10}
_BINDING |= dict.fromkeys(("<", "<=", ">", ">=", "==", "!="), 5)
_NEGATION = 9
_SPELLING = {"&": "and", "|": "or"}


@dataclass(frozen=True)
class Node:
    kind: str  # number, text, name, call, negative, brackets, or an operator
    value: str = ""  # a leaf's content, or a call's function
    parts: tuple[Node, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        """The columns that it mentions, in order, each once."""
        if self.kind == "name":
            return (self.value,)
        parts = self.parts[1:] if self.kind == "=" else self.parts
        return tuple(dict.fromkeys(name for part in parts for name in part.names))

    def __str__(self) -> str:
        match self.kind, self.parts:
            case "number", _:
                return self.value
            case "text", _:
                return "'" + self.value.replace("'", "''") + "'"
            case "name", _:
                return quoted(self.value)
            case "call", parts:
                return f"{self.value}({', '.join(map(str, parts))})"
            case "negative", (part,):
                return f"-{part}"
            case "brackets", (part,):
                return f"({part})"
        sign = self.kind if self.kind in ":=" else f" {self.kind.replace('^', '**')} "
        return sign.join(map(str, self.parts))


@lru_cache(maxsize=4096)
def parse(text: str) -> Node:
    parser = _Parser(text)
    tree = parser.expression(0, 0)
    parser.expect("end")
    return tree


class _Parser:
    """Precedence climbing over a stack of (kind, text) tokens."""

    def __init__(self, text: str) -> None:
        self.shown = text if len(text) < 120 else text[:120] + "…"
        tokens, position, end = [], 0, len(text.rstrip())
        while position < end:
            match = _TOKEN.match(text, position)
            if match is None:
                raise self.error(f"'{text[position:].lstrip()[0]}' is not allowed there")
            kind, position = str(match.lastgroup), match.end()
            token = _SPELLING.get(match[kind], match[kind])
            tokens.append((token if kind == "sign" or token in _BINDING else kind, token))
            if len(tokens) > MAX_TOKENS:
                raise self.error(f"it has more than {MAX_TOKENS} names and signs")
        self.tokens = [("end", ""), *reversed(tokens)]

    def error(self, cause: str) -> InputError:
        return InputError(f"Cannot read '{self.shown}': {cause}.")

    def unexpected(self, token: str) -> InputError:
        hint = " (a name with spaces or signs goes between backticks, as in `body weight`)"
        return self.error(f"'{token}' is not expected there{hint}" if token else "it ends too early")

    def takes(self, kind: str) -> bool:
        return self.tokens[-1][0] == kind and bool(self.tokens.pop())

    def expect(self, kind: str) -> None:
        if not self.takes(kind):
            raise self.unexpected(self.tokens[-1][1])

    def expression(self, floor: int, depth: int) -> Node:
        if depth > _MAX_DEPTH:
            raise self.error("it is nested too deeply")
        left = self.operand(depth + 1)
        while (binding := _BINDING.get(sign := self.tokens[-1][0], 0)) > floor:
            self.tokens.pop()
            right = self.expression(binding - (sign in ("**", "^")), depth + 1)
            # A run of sums stays one flat node, so that long formulas make shallow trees.
            left = Node(sign, parts=(*left.parts, right) if sign == left.kind == "+" else (left, right))
            depth += sign != "+"
        return left

    def operand(self, depth: int) -> Node:
        kind, token = self.tokens.pop()
        if kind == "number":
            return Node(kind, token)
        if kind in ("name", "text"):
            return Node(kind, token[1:-1].replace(token[0] * 2, token[0]))
        if kind == "-":
            return Node("negative", parts=(self.expression(_NEGATION, depth),))
        if kind == "(":
            inner = self.expression(0, depth)
            self.expect(")")
            return Node("brackets", parts=(inner,))
        if kind != "word":
            raise self.unexpected(token)
        if not self.takes("("):
            return Node("name", token)
        arguments = [self.expression(0, depth)]
        while self.takes(","):
            arguments.append(self.expression(0, depth))
        self.expect(")")
        if token == "Q" and [argument.kind for argument in arguments] == ["text"]:
            return Node("name", arguments[0].value)
        return Node("call", token, tuple(arguments))
