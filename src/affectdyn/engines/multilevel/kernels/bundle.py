"""Named arrays that reach a kernel as a single pointer.

The sampler's state is some hundred arrays. Passed as tuples they would be copied and reference-counted
at every call between kernels, which costs more than the moves do, in compiling and in running.
"""

import operator
from typing import Annotated, Any, ClassVar, dataclass_transform, get_type_hints

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    NativeValue,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    type_callable,
    unbox,
)

from affectdyn.engines.multilevel.kernels.lanes import LANES, VectorType, lanes, words

_WORD = ir.IntType(64)
_CACHE_LINE = 64


class ViewType(types.Type):
    """A C-ordered array indexed by non-negative integers, which `NUMBA_BOUNDSCHECK=1` checks.

    In an array of vectors, one index more picks a single lane.
    """

    def __init__(self, item: Any, ndim: int) -> None:
        self.item, self.ndim = item, ndim
        super().__init__(f"View({item}, {ndim})")

    def indexed(self, index: types.Type) -> types.Type:
        left = self.ndim - (len(index) if isinstance(index, types.BaseTuple) else 1)
        if left < 0:
            return self.item.scalar
        return ViewType(self.item, left) if left else self.item


Ints1 = Annotated[Any, ViewType(types.int64, 1)]
Ints2 = Annotated[Any, ViewType(types.int64, 2)]
Floats1 = Annotated[Any, ViewType(types.float64, 1)]
Floats2 = Annotated[Any, ViewType(types.float64, 2)]
Floats3 = Annotated[Any, ViewType(types.float64, 3)]
# In Python these have one more axis, the last, of length LANES.
Lanes1 = Annotated[Any, ViewType(lanes, 1)]
Lanes2 = Annotated[Any, ViewType(lanes, 2)]
Lanes3 = Annotated[Any, ViewType(lanes, 3)]
Words1 = Annotated[Any, ViewType(words, 1)]


class BundleType(types.Type):
    def __init__(self, name: str, fields: dict[str, types.Type]) -> None:
        self.fields = fields
        super().__init__(f"Bundle({name})")

    def first_word(self, field: str) -> int:
        before = list(self.fields.values())[: list(self.fields).index(field)]
        return sum(1 + getattr(kind, "ndim", 0) for kind in before)


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Bundle:
    """Subclasses annotate their fields: arrays (the aliases above), numbers and other bundles.

    Arrays are copied in and can then be changed in place, from Python or from a kernel.
    """

    _numba_type_: ClassVar[BundleType]

    def __init_subclass__(cls) -> None:
        scalars = {int: types.int64, bool: types.int64, float: types.float64}
        fields = {
            name: hint.__metadata__[0] if hasattr(hint, "__metadata__") else scalars.get(hint, hint)
            for name, hint in get_type_hints(cls, include_extras=True).items()
            if name != "_numba_type_"
        }
        kinds = {name: getattr(kind, "_numba_type_", kind) for name, kind in fields.items()}
        cls._numba_type_ = BundleType(cls.__name__, kinds)

    def __init__(self, **values: Any) -> None:
        table: list[int] = []
        for name, kind in self._numba_type_.fields.items():
            value = values[name]
            if isinstance(kind, ViewType):
                value = _aligned_copy(np.asarray(value), kind)
                table += [value.ctypes.data, *value.shape[: kind.ndim]]
            elif isinstance(kind, BundleType):
                table.append(value._address)
            else:
                table.append(int(np.array(value, dtype=kind.name).view(np.int64)))
            vars(self)[name] = value
        packed = np.array(table, dtype=np.int64)
        vars(self).update(_table=packed, _address=packed.ctypes.data)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("kernels hold the address of each field: change arrays in place")


def _aligned_copy(value: Any, kind: ViewType) -> Any:
    vector = isinstance(kind.item, VectorType)
    if value.ndim != kind.ndim + vector or (vector and value.shape[-1] != LANES):
        raise TypeError(f"an array of shape {value.shape} is no {kind}")
    room = np.empty(value.size + _CACHE_LINE // 8, (kind.item.scalar if vector else kind.item).name)
    skip = -room.ctypes.data % _CACHE_LINE // 8
    copy = room[skip : skip + value.size].reshape(value.shape)
    copy[...] = value
    return copy


@register_model(BundleType)
class _BundleModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: BundleType) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


@register_model(ViewType)
class _ViewModel(models.StructModel):
    def __init__(self, manager: Any, kind: ViewType) -> None:
        members = [("data", types.CPointer(kind.item)), ("shape", types.UniTuple(types.int64, kind.ndim))]
        super().__init__(manager, kind, members)


@unbox(BundleType)
def _unbox(kind: BundleType, bundle: Any, c: Any) -> NativeValue:
    address = c.pyapi.object_getattr_string(bundle, "_address")
    pointer = c.builder.bitcast(c.pyapi.long_as_voidptr(address), _WORD.as_pointer())
    c.pyapi.decref(address)
    return NativeValue(pointer)


@infer_getattr
class _Fields(AttributeTemplate):
    key = BundleType

    def generic_resolve(self, kind: BundleType, field: str) -> Any:  # type: ignore[override]
        return kind.fields.get(field)


def _view(context: Any, builder: Any, kind: ViewType, data: Any, shape: list[Any]) -> Any:
    empty = context.get_value_type(kind)(ir.Undefined)
    return builder.insert_value(builder.insert_value(empty, data, 0), cgutils.pack_array(builder, shape), 1)


@lower_getattr_generic(BundleType)
def _field(context: Any, builder: Any, kind: BundleType, table: Any, field: str) -> Any:
    def load(offset: int, into: ir.Type) -> Any:
        place = builder.gep(table, [_WORD(kind.first_word(field) + offset)])
        value = builder.load(builder.bitcast(place, into.as_pointer()))
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    wanted = kind.fields[field]
    if not isinstance(wanted, ViewType):
        return load(0, context.get_value_type(wanted))
    data = load(0, context.get_value_type(wanted.item).as_pointer())
    return _view(context, builder, wanted, data, [load(1 + axis, _WORD) for axis in range(wanted.ndim)])


def _locate(context: Any, builder: Any, signature: Any, view: Any, index: Any) -> tuple[Any, list[Any]]:
    """The address of `view[index]`, and the lengths of the axes that are left."""
    kind = signature.args[1]
    several = isinstance(kind, types.BaseTuple)
    given = zip(cgutils.unpack_tuple(builder, index), kind, strict=True) if several else [(index, kind)]
    indices = [context.cast(builder, value, each, types.int64) for value, each in given]
    shape = cgutils.unpack_tuple(builder, builder.extract_value(view, 1))
    offset = _WORD(0)
    for axis, length in enumerate(shape):
        offset = builder.mul(offset, length)
        if axis < len(indices):
            if config.BOUNDSCHECK:  # type: ignore[attr-defined]
                cgutils.do_boundscheck(context, builder, indices[axis], length, axis)
            offset = builder.add(offset, indices[axis])
    place = builder.gep(builder.extract_value(view, 0), [offset])
    if len(indices) > len(shape):
        scalars = builder.bitcast(place, context.get_value_type(signature.args[0].item.scalar).as_pointer())
        place = builder.gep(scalars, indices[-1:])
    return place, shape[len(indices) :]


type_callable(operator.getitem)(lambda _: lambda v, i: v.indexed(i) if isinstance(v, ViewType) else None)
type_callable(operator.setitem)(lambda _: lambda v, i, x: types.none if isinstance(v, ViewType) else None)
type_callable(len)(lambda _: lambda v: types.int64 if isinstance(v, ViewType) else None)


@lower_builtin(operator.getitem, ViewType, types.Any)
def _get(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    place, shape = _locate(context, builder, signature, *values)
    if shape:
        return _view(context, builder, signature.return_type, place, shape)
    return builder.load(place, align=8)


@lower_builtin(operator.setitem, ViewType, types.Any, types.Any)
def _set(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    place, _ = _locate(context, builder, signature, *values[:2])
    view, index, given = signature.args
    builder.store(context.cast(builder, values[2], given, view.indexed(index)), place, align=8)
    return context.get_dummy_value()


@lower_builtin(len, ViewType)
def _length(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.extract_value(values[0], [1, 0])
