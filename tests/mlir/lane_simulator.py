"""Runs a kernel, in MLIR's generic form, on one block of simulated lanes.

A value is an array whose first axis is the thread. What hardware leaves undefined is a Fault: a
shuffle or barrier that some lanes miss, an access out of bounds, and a read of workgroup memory
that is unwritten or not ordered by a barrier.
"""

import ast
import functools
import operator
import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from mlir_types import parse_type


class Fault(Exception):  # noqa: N818
    pass


def require(condition, message):
    if not np.all(condition):
        raise Fault(message)


@dataclass
class Op:
    name: str
    results: list
    operands: list
    text: str
    arguments: list = field(default_factory=list)
    body: list = field(default_factory=list)

    @property
    def types(self):
        """Those of the first operand and the first result."""
        return signature_types(self.text[self.text.rindex(": (") + 3 :])

    def attribute(self, name):
        return re.search(rf"\b{name} = (array<.*?>|\[.*?\]|#.*?>|[^,}}]*)", self.text)[1]

    def integers(self, name):
        return [int(number) for number in re.findall(r"(?<![\w-])-?\d+", self.attribute(name))]


@functools.cache
def signature_types(signature):
    sides = (side.strip("()") for side in signature.split(" -> "))
    return [parse_type(side) if side else None for side in sides]


def parse_functions(text):
    stack, functions = [Op("top", [], [], "")], {}
    head = re.compile(r'(?:(%\w+)(?::(\d+))? = )?"([\w.]+)"\((.*?)\)(.*)')
    for line in filter(None, map(str.strip, text.splitlines())):
        if line.startswith("^"):
            stack[-1].arguments = re.findall(r"(%\w+):", line)
        elif line.startswith("})"):
            op = stack.pop()
            op.text += line
            if op.name in ("gpu.func", "func.func"):
                functions[op.attribute("sym_name").strip('"')] = op
        elif line != "}, {":
            result, count, name, operands, rest = head.fullmatch(line).groups()
            results = [f"{result}#{i}" for i in range(int(count))] if count else [result]
            op = Op(name, results, operands.split(", ") if operands else [], rest)
            stack[-1].body.append(op)
            if rest.endswith("({"):
                stack.append(op)
    return functions


def ordered_extreme(pick, negative_zero_wins):
    def extreme(a, b):
        return np.where(a == b, np.where(np.signbit(a) == negative_zero_wins, a, b), pick(a, b))

    return extreme


# minnumf and maxnumf may give either of two zeros. Giving the first shows up operand order.
BINARY = {
    **dict.fromkeys(["addi", "addf"], operator.add),
    **dict.fromkeys(["subi", "subf"], operator.sub),
    **dict.fromkeys(["muli", "mulf"], operator.mul),
    "divf": operator.truediv,
    "divui": operator.floordiv,
    "remui": operator.mod,
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
    "shli": operator.lshift,
    "shrui": operator.rshift,
    **dict.fromkeys(["minui", "minsi"], np.minimum),
    **dict.fromkeys(["maxui", "maxsi"], np.maximum),
    "minnumf": lambda a, b: np.where(np.isnan(a) | (b < a), b, a),
    "maxnumf": lambda a, b: np.where(np.isnan(a) | (b > a), b, a),
    "minimumf": ordered_extreme(np.minimum, True),
    "maximumf": ordered_extreme(np.maximum, False),
}
PREDICATES = [operator.eq, operator.ne, *[operator.lt, operator.le, operator.gt, operator.ge] * 2]
NOBODY, SEVERAL = -1, -2


class Workgroup:
    """A buffer, with the threads that have touched each element since the last barrier."""

    def __init__(self, type):
        self.data = type.array(np.zeros(type.shape, int))
        self.written = np.zeros(type.shape, bool)
        self.writer = np.full(type.shape, NOBODY)
        self.reader = np.full(type.shape, NOBODY)

    def touch(self, where, threads, writing):
        for users in [self.writer, self.reader] if writing else [self.writer]:
            require((users[where] == NOBODY) | (users[where] == threads), "a race")
        users = self.writer if writing else self.reader
        before = users[where]
        users[where] = threads
        shared = (users[where] != threads) | ((before != NOBODY) & (before != threads))
        users[tuple(axis[shared] for axis in where)] = SEVERAL
        if writing:
            require(~shared, "a race between writes")
            self.written[where] = True
        require(self.written[where], "a read of unwritten workgroup memory")


class Block:
    def __init__(self, functions, sizes, width):
        self.functions = functions
        self.sizes = dict(zip("xyz", (*sizes, 1, 1), strict=False))
        self.width = width
        self.threads = np.arange(np.prod(sizes))
        self.active = np.ones(self.threads.size, bool)
        self.values = {}
        self.workgroup = {}
        self.counts = Counter()

    def run(self, region, arguments):
        self.values.update(zip(region.arguments, arguments, strict=True))
        for op in region.body:
            self.counts[op.name] += 1
            operands = [self.values[name] for name in op.operands]
            short = op.name.removeprefix("arith.")
            if short in BINARY:
                type = op.types[0]
                if short.endswith("si"):
                    operands = map(type.signed, operands)
                results = type.array(BINARY[short](*operands))
            else:
                results = getattr(self, op.name.replace(".", "_"))(op, *operands)
            results = results if isinstance(results, list) else [results]
            self.values.update(zip(op.results, results, strict=False))

    def everywhere(self, value):
        return np.broadcast_to(value, (self.threads.size, *np.shape(value)))

    def arith_constant(self, op):
        type = op.types[1]
        text = re.search(r"value = (?:dense<)?(.*?)(>? : |}>)", op.text)[1]
        words = re.findall(r"[^][, ]+", text.replace("true", "1").replace("false", "0"))
        numbers = [np.array([ast.literal_eval(word)], object) for word in words]
        parts = [
            type.from_bits(number) if word.startswith("0x") else type.array(number)
            for word, number in zip(words, numbers, strict=True)
        ]
        return self.everywhere(np.resize(np.concatenate(parts), type.shape))

    def convert(self, op, value):
        return op.types[1].array(value)

    arith_extui = arith_trunci = arith_extf = arith_truncf = arith_index_castui = convert

    def arith_bitcast(self, op, value):
        return op.types[1].from_bits(op.types[0].to_bits(value))

    def arith_cmpi(self, op, a, b):
        predicate = op.integers("predicate")[0]
        if 2 <= predicate <= 5:
            a, b = op.types[0].signed(a), op.types[0].signed(b)
        return op.types[1].array(PREDICATES[predicate](a, b).astype(int))

    def arith_select(self, op, condition, yes, no):
        return np.where(condition.T.astype(bool), yes.T, no.T).T

    def vector_bitcast(self, op, value):
        source, result = op.types
        whole = sum(bits << i * source.bits for i, bits in enumerate(source.to_bits(value).T))
        parts = [whole >> i * result.bits & (1 << result.bits) - 1 for i in range(*result.shape)]
        return result.from_bits(np.stack(parts, axis=1))

    def vector_from_elements(self, op, *elements):
        return np.stack(elements, axis=1).reshape(self.threads.size, *op.types[1].shape)

    def vector_to_elements(self, op, value):
        return list(value.reshape(self.threads.size, -1).T)

    def vector_broadcast(self, op, value):
        shape = op.types[1].shape
        value = np.expand_dims(value, tuple(range(1, 2 + len(shape) - value.ndim)))
        return np.broadcast_to(value, (self.threads.size, *shape))

    def vector_shuffle(self, op, a, b):
        return np.concatenate([a, b], axis=1)[:, op.integers("mask")]

    def vector_extract(self, op, value, *dynamic):
        position = [index.astype(int) for index in dynamic] or op.integers("static_position")
        return value[(self.threads, *position)]

    def vector_insert(self, op, part, whole):
        whole = whole.copy()
        whole[(slice(None), *op.integers("static_position"))] = part
        return whole

    def vector_extract_strided_slice(self, op, value):
        return value[:, op.integers("offsets")[0] :][:, : op.integers("sizes")[0]]

    def vector_insert_strided_slice(self, op, part, whole):
        whole = whole.copy()
        whole[:, op.integers("offsets")[0] :][:, : part.shape[1]] = part
        return whole

    def gpu_thread_id(self, op):
        ids = np.unravel_index(self.threads, [self.sizes[axis] for axis in "zyx"])
        return ids["zyx".index(op.attribute("dimension")[-2])].astype(object)

    def gpu_block_dim(self, op):
        return self.everywhere(np.array(self.sizes[op.attribute("dimension")[-2]], object))

    def gpu_lane_id(self, op):
        return (self.threads % self.width).astype(object)

    def gpu_shuffle(self, op, value, offset, width):
        require("shuffle_mode xor" in op.text and op.types[0].bits == 32, "not a 32-bit xor")
        require(self.active & (width == self.width), "a shuffle that some lanes miss")
        partner = self.threads ^ offset.astype(int)
        require((offset < self.width) & (partner < self.threads.size), "a shuffle with no partner")
        return [value[partner], None]

    def gpu_barrier(self, op):
        require(self.active, "a barrier that some threads miss")
        for buffer in self.workgroup.values():
            buffer.writer[...] = buffer.reader[...] = NOBODY

    def memref_get_global(self, op):
        return self.workgroup.setdefault(op.attribute("name"), Workgroup(op.types[1]))

    def access(self, memory, indices, writing):
        where = tuple(each[self.active].astype(np.uint64).astype(int) for each in indices)
        data = memory.data if isinstance(memory, Workgroup) else memory
        for index, extent in zip(where, data.shape, strict=True):
            require((index >= 0) & (index < extent), "an access out of bounds")
        if isinstance(memory, Workgroup):
            memory.touch(where, self.threads[self.active], writing)
        return data, where

    def memref_load(self, op, memory, *indices):
        data, where = self.access(memory, indices, writing=False)
        value = np.zeros(self.threads.size, data.dtype)
        value[self.active] = data[where]
        return value

    def memref_store(self, op, value, memory, *indices):
        data, where = self.access(memory, indices, writing=True)
        value, bits = value[self.active], op.types[0].to_bits
        data[where] = value if where else value[0]
        require(bits(data[where]) == bits(value), "threads store different values in one place")

    def memref_dim(self, op, memory, axis):
        return self.everywhere(np.array(memory.shape[axis[0]], object))

    def each_element(self, shape, indices):
        for position in np.ndindex(shape):
            offsets = [0] * (len(indices) - len(shape)) + list(position)
            yield position, list(map(operator.add, indices, offsets))

    def vector_load(self, op, memory, *indices):
        places = self.each_element(op.types[1].shape, indices)
        return self.vector_from_elements(op, *(self.memref_load(op, memory, *i) for _, i in places))

    def vector_store(self, op, value, memory, *indices):
        for position, place in self.each_element(value.shape[1:], indices):
            self.memref_store(op, value[(slice(None), *position)], memory, *place)

    def under(self, condition, region, arguments=()):
        outer = self.active
        self.active = outer & condition.astype(bool)
        self.run(region, arguments)
        self.active = outer

    def scf_if(self, op, condition):
        """Each arm ends with its scf.yield."""
        split = 1 + next(i for i, inner in enumerate(op.body) if inner.name == "scf.yield")
        arms = [op.body[:split], op.body[split:]]
        for arm, taken in zip(arms, [condition, 1 - condition], strict=True):
            self.under(taken, Op("arm", [], [], "", body=arm))
        yielded = [[self.values[name] for name in arm[-1].operands] for arm in arms if arm]
        return [self.arith_select(op, condition, *pair) for pair in zip(*yielded, strict=True)]

    def nvgpu_mma_sync(self, op, a, b, c):
        """m16n8k16, with the fragments as the PTX manual gives them."""
        require(op.integers("mmaShape") == [16, 8, 16] and self.threads.size == 32, "another mma")
        lane, register, half = np.ogrid[:32, :4, :2]
        group, pair = lane // 4, 2 * (lane % 4) + half
        left, right = np.zeros((16, 16)), np.zeros((16, 8))
        left[group + 8 * (register % 2), pair + 8 * (register // 2)] = a
        right[pair + 8 * register[:, :2], group] = b
        return op.types[1].array(c + (left @ right)[group + 8 * register[:, :2], pair])

    def func_call(self, op, *arguments):
        callee, outer = self.functions[op.attribute("callee")[1:]], self.values
        self.values = {}
        self.run(callee, arguments)
        results = [self.values[name] for name in callee.body[-1].operands]
        self.values = outer
        return results

    def nothing(self, op, *operands):
        pass

    func_return = gpu_return = scf_yield = nothing


def simulate(functions, kernel, arrays, block, width):
    """Runs `kernel` on its memrefs, in place. Returns how often each op ran."""
    state = Block(functions, block, width)
    with np.errstate(all="ignore"):
        state.run(functions[kernel], arrays)
    return state.counts
