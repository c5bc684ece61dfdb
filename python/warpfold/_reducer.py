"""From the arguments of `Reduction` to the source of a reducer."""

import keyword
import math
import numbers
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from warpfold import _errors
from warpfold._expressions import Expression, parse
from warpfold._interop import dtype_name

MAX_INPUTS = 4
MAX_FIELDS = 32
MAX_RESULTS = 8

# Each element type in C++, and its size.
_TYPES = {
    "bool": ("Bool", 1),
    **{
        f"{sign}int{bits}": (f"{sign}int{bits}", bits // 8)
        for sign in ("", "u")
        for bits in (8, 16, 32, 64)
    },
    "float16": ("Half", 2),
    "bfloat16": ("BHalf", 2),
    "float32": ("float", 4),
    "float64": ("double", 8),
}
_RELATIVE_TYPES = ("input", "floating")

_CONSTANTS = {"inf": "highest<float>()", "nan": "not_a_number<float>()"}
_CPP_WORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class compl concept const consteval constexpr constinit const_cast continue co_await
    co_return co_yield decltype default delete do double dynamic_cast else enum explicit export
    extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq
    nullptr operator or or_eq private protected public register reinterpret_cast requires return
    short signed sizeof static static_assert static_cast struct switch template this thread_local
    throw true try typedef typeid typename union unsigned using virtual void volatile wchar_t while
    xor xor_eq NULL NAN INFINITY
"""
_RESERVED = {*_CPP_WORDS.split(), *_CONSTANTS, *(cpp for cpp, _ in _TYPES.values()), "State"}

# What each step's expressions are given, besides the inputs in map and the fields in finish.
_GIVEN = {"map": ("index",), "merge": ("a", "b"), "finish": ("count",)}


@dataclass(frozen=True)
class Field:
    dtype: str
    initial: int | float


@dataclass(frozen=True)
class Specialised:
    """The reducer for one element type, as the extension takes it."""

    source: str
    result_types: tuple[str, ...]
    state_bytes: int
    uses_index: bool


def _result_type(dtype: str, element: str) -> str:
    if dtype == "floating" and "float" not in element:
        return "float64"
    return element if dtype in _RELATIVE_TYPES else dtype


def _held_type(dtype: str, element: str) -> tuple[str, int]:
    """The C++ type of a field, and its size."""
    stored = _result_type(dtype, element)
    cpp, size = _TYPES[stored]
    if stored == "bool":
        return "bool", 1
    if dtype in _RELATIVE_TYPES and size < 4:
        return ("float" if "float" in stored else "int32"), 4
    return cpp, size


def _literal(value: int | float, stored: str) -> str:
    if isinstance(value, int):
        return f"static_cast<{'int64' if value < 0 else 'uint64'}>({value % 2**64}ULL)"
    if math.isinf(value):
        return f"widen({'highest' if value > 0 else 'lowest'}<{_TYPES[stored][0]}>())"
    return "not_a_number<double>()" if math.isnan(value) else value.hex()


def _function(head: str, statements: Sequence[str]) -> str:
    return f"static WARPFOLD_INLINE {head} {{\n" + "".join(f"{s};\n" for s in statements) + "}\n"


# Generated names start with an underscore, which no name of the user's can. An expression sees only
# the names that it uses, so a field called `max` leaves that function usable.
def _declarations(expression: Expression, names: Mapping[str, str]) -> str:
    visible = {**_CONSTANTS, **names}
    used = sorted(expression.variables & visible.keys())
    values = "".join(f"const auto _value_{name} = {visible[name]}; " for name in used)
    return values + "".join(f"const auto {name} = _value_{name}; " for name in used)


def _assignment(target: str, expression: Expression, names: Mapping[str, str]) -> str:
    call = expression.in_source(f"_assign({target}, ", ")")
    return f"{{ {_declarations(expression, names)}{call}; }}"


class Reducer:
    """The checked parts of a reduction."""

    def __init__(
        self, name: object, inputs: object, state: object, steps: Mapping[str, object]
    ) -> None:
        if not isinstance(name, str) or not name.isidentifier():
            raise _errors.ValueError(f"Reduction: the name {name!r} must be an identifier")
        self.name = name
        self.inputs = self._read_inputs(inputs)
        self.fields = self._read_state(state)
        self.map = self._read_step("map", steps["map"])
        self.merge = self._read_step("merge", steps["merge"])
        if missing := [field for field in self.fields if field not in self.merge]:
            raise self._error(f"merge has no expression for the field {missing[0]!r}")
        self.results = self._read_results(steps["finish"])

    def expressions(self) -> list[Expression]:
        finish = [expression for _, expression in self.results.values()]
        return [*self.map.values(), *self.merge.values(), *finish]

    def specialise(self, element: str, asked: str) -> Specialised:
        """The reducer for inputs of type `element`. `asked` is the call's dtype, or empty."""
        if asked and all(dtype for dtype, _ in self.results.values()):
            raise _errors.TypeError(f"{self.name}: every result has its type; leave dtype out")
        first = next(iter(self.fields.values()))
        result_types = tuple(
            _result_type(dtype or asked or self.fields.get(value.text, first).dtype, element)
            for dtype, value in self.results.values()
        )
        held = {name: _held_type(field.dtype, element) for name, field in self.fields.items()}
        # The widest first, so that no padding lies between fields.
        members = sorted(held.items(), key=lambda item: -item[1][1])
        sizes = [size for _, (_, size) in members]
        source = (
            "namespace warpfold::device::expressions {\nstruct Op {\n"
            f"using Input = {_TYPES[element][0]};\n"
            f"static constexpr int kInputs = {len(self.inputs)};\n"
            f"static constexpr bool kUsesIndex = {str(self._uses_index()).lower()};\n"
            f"struct State {{ {' '.join(f'{cpp} {name};' for name, (cpp, _) in members)} }};\n"
            f"{self._identity(element)}{self._map()}{self._merge()}{self._finish(result_types)}"
            "};\n}\n"
        )
        state_bytes = -(-sum(sizes) // sizes[0]) * sizes[0]
        return Specialised(source, result_types, state_bytes, self._uses_index())

    def _uses_index(self) -> bool:
        return any("index" in expression.variables for expression in self.map.values())

    def _identity(self, element: str) -> str:
        statements = ["State _state"]
        for name, field in self.fields.items():
            stored = _result_type(field.dtype, element)
            self._check_initial(name, field.initial, stored)
            statements.append(f"_assign(_state.{name}, {_literal(field.initial, stored)})")
        return _function("State identity()", [*statements, "return _state"])

    def _assignments(self, step: Mapping[str, Expression], given: Mapping[str, str]) -> list[str]:
        names = dict(given)
        statements = ["State _state = identity()"]
        for name, expression in step.items():
            if name in self.fields:
                statements.append(_assignment(f"_state.{name}", expression, names))
                names.setdefault(name, f"_state.{name}")
            else:
                body = f"{_declarations(expression, names)}{expression.in_source('return ', '')};"
                statements.append(f"const auto _named_{name} = [&] {{ {body} }}()")
                names[name] = f"_named_{name}"
        return [*statements, "return _state"]

    def _map(self) -> str:
        names = {name: f"Value<Input>(widen(_x{i}))" for i, name in enumerate(self.inputs)}
        parameters = "".join(f"Input _x{i}, " for i in range(len(self.inputs)))
        statements = self._assignments(self.map, names | {"index": "_index"})
        return _function(f"State map({parameters}int64 _index)", statements)

    def _merge(self) -> str:
        statements = self._assignments(self.merge, {"a": "_a", "b": "_b"})
        return _function("State merge(State _a, State _b)", statements)

    def _finish(self, result_types: Sequence[str]) -> str:
        names = {name: f"_state.{name}" for name in self.fields} | {"count": "_count"}
        types = [_TYPES[dtype][0] for dtype in result_types]
        statements = []
        for i, (_, expression) in enumerate(self.results.values()):
            statements += [f"{types[i]} _result{i}", _assignment(f"_result{i}", expression, names)]
        results = ", ".join(f"_result{i}" for i in range(len(types)))
        head = f"Results<{', '.join(types)}> finish(State _state, int64 _count)"
        return _function(head, [*statements, f"return {{{results}}}"])

    def _error(self, message: str) -> _errors.ValueError:
        return _errors.ValueError(f"{self.name}: {message}")

    def _check_name(self, role: str, name: object, *taken: str) -> str:
        if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z](?:_?[A-Za-z0-9])*", name):
            raise self._error(
                f"{name!r} cannot name {role}; use ASCII letters and digits, starting with a "
                "letter, and single underscores between them"
            )
        if name in _RESERVED or name in taken or name.startswith("WARPFOLD_"):
            raise self._error(f"{name!r} cannot name {role}, as it is taken; choose another name")
        return name

    def _check_count(self, what: str, count: int, most: int) -> None:
        if not 1 <= count <= most:
            raise self._error(f"there are {count} {what}; give 1 to {most}")

    def _check_initial(self, name: str, value: int | float, stored: str) -> None:
        if "int" not in stored or math.isinf(value):
            return
        values = 2 ** (8 * _TYPES[stored][1])
        least = 0 if stored.startswith("u") else -values // 2
        if not (least <= value < least + values and value == int(value)):
            raise self._error(f"the field {name!r} starts at {value}, which is no {stored}")

    def _read_type(self, dtype: Any) -> str:
        relative = isinstance(dtype, str) and dtype in _RELATIVE_TYPES
        name: str = dtype if relative else dtype_name(dtype)
        if not relative and name not in _TYPES:
            known = ", ".join((*_TYPES, *_RELATIVE_TYPES))
            raise _errors.TypeError(f"{self.name}: there is no type {name!r}; use one of {known}")
        return name

    def _read_inputs(self, inputs: object) -> tuple[str, ...]:
        given = re.findall(r"[^\s,]+", inputs) if isinstance(inputs, str) else inputs
        if not isinstance(given, Sequence):
            raise _errors.TypeError(f"{self.name}: inputs must be names, such as ('x', 'y')")
        self._check_count("inputs", len(given), MAX_INPUTS)
        names: list[str] = []
        for name in given:
            names.append(self._check_name("an input", name, *_GIVEN["map"], *names))
        return tuple(names)

    def _read_state(self, state: object) -> dict[str, Field]:
        shape = f"{self.name}: state must map each name to (type, initial number)"
        if not isinstance(state, Mapping):
            raise _errors.TypeError(shape)
        self._check_count("fields", len(state), MAX_FIELDS)
        fields = {}
        for name, pair in state.items():
            self._check_name("a field", name, *_GIVEN["finish"])
            if not (isinstance(pair, tuple | list) and len(pair) == 2):
                raise _errors.TypeError(f"{shape}; {name!r} has {pair!r}")
            dtype, given = self._read_type(pair[0]), pair[1]
            if not isinstance(given, numbers.Real):
                raise _errors.TypeError(f"{shape}; {name!r} has {pair!r}")
            if dtype in ("float16", "bfloat16"):
                raise _errors.TypeError(f"{self.name}: a field cannot be {dtype}; use float32")
            initial = int(given) if isinstance(given, numbers.Integral) else float(given)
            if isinstance(initial, int) and not -(2**63) <= initial < 2**64:
                raise self._error(f"the field {name!r} starts beyond 64 bits; give a float")
            if dtype not in _RELATIVE_TYPES:
                self._check_initial(name, initial, dtype)
            fields[name] = Field(dtype, initial)
        return fields

    def _read_step(self, step: str, given: object) -> dict[str, Expression]:
        if not isinstance(given, Mapping):
            if len(self.fields) > 1:
                raise _errors.TypeError(
                    f"{self.name}: with several fields, {step} must map their names to expressions"
                )
            return {name: parse(self.name, step, given) for name in self.fields}
        taken = (*_GIVEN[step], *(self.inputs if step == "map" else ()))
        parsed = {}
        for name, text in given.items():
            if name not in self.fields:
                self._check_name(f"a value in {step}", name, *taken)
            parsed[name] = parse(self.name, f"{step}.{name}", text)
        used = {name for expression in parsed.values() for name in expression.variables}
        if stray := [name for name in parsed if name not in self.fields and name not in used]:
            raise self._error(
                f"{step} sets {stray[0]!r}, which nothing uses; the fields are "
                f"{', '.join(self.fields)}"
            )
        return parsed

    def _read_results(self, finish: object) -> dict[str, tuple[str, Expression]]:
        """Each result's declared type, which may be empty, and its expression."""
        if finish is None:
            finish = {name: name for name in self.fields}
        named = isinstance(finish, Mapping)
        entries: Mapping[Any, Any] = finish if isinstance(finish, Mapping) else {"result": finish}
        self._check_count("results", len(entries), MAX_RESULTS)
        results = {}
        for name, entry in entries.items():
            plain = isinstance(name, str) and re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name)
            if not plain or keyword.iskeyword(name):
                raise self._error(f"{name!r} cannot name a result; use a Python identifier")
            typed = isinstance(entry, tuple | list) and len(entry) == 2
            label = f"finish.{name}" if named else "finish"
            expression = parse(self.name, label, entry[1] if typed else entry)
            results[name] = (self._read_type(entry[0]) if typed else "", expression)
        return results
