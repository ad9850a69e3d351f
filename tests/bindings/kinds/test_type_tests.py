"""Arms that test the type of a value, and pass on the element code of another type."""

import pytest

PREFIX = "ONNX_TENSOR_ELEMENT_DATA_TYPE"
CODES = {
    "$FLOAT": f"«{PREFIX}_FLOAT|{PREFIX}_INT64»",
    "$DOUBLE": f"{PREFIX}_DOUBLE",
    "$LONG": f"{PREFIX}_INT64",
}
ARMS = {
    "when.kt": """
        fun value(tensor: Tensor) = when (tensor) {
            is FloatTensor -> { val data = copy(tensor); wrap(data, 4, $FLOAT) }
            is DoubleTensor -> wrap(tensor.data, 8, $DOUBLE)
            is LongTensor -> wrap(tensor.data, 8, $LONG)
        }""",
    "sealed.kt": """
        fun value(tensor: Tensor) = when (val held = tensor.held) {
            is Tensor.Float -> wrap(held, $FLOAT)
            is Tensor.Double -> wrap(held, $DOUBLE)
            is Tensor.Long -> wrap(held, $LONG)
        }""",
    "conditions.kt": """
        fun value(tensor: Tensor) = when {
            tensor is FloatTensor -> wrap(tensor, $FLOAT)
            tensor is DoubleTensor -> wrap(tensor, $DOUBLE)
            else -> wrap(tensor, $LONG)
        }""",
    "negated.kt": """
        fun value(tensor: Tensor) = when (tensor) {
            is FloatTensor -> wrap(tensor, $FLOAT)
            is LongTensor -> wrap(tensor, $LONG)
            !is DoubleTensor -> wrap(tensor, $LONG)
            else -> wrap(tensor, $DOUBLE)
        }""",
    "Patterns.java": """
        class Values { static Value of(Tensor tensor) { return switch (tensor) {
            case FloatTensor held -> wrap(held, $FLOAT);
            case DoubleTensor held -> wrap(held, $DOUBLE);
            case LongTensor held -> wrap(held, $LONG);
        }; } }""",
    "Records.java": """
        class Values { static Value of(Tensor tensor) { return switch (tensor) {
            case FloatTensor(var data) -> wrap(data, $FLOAT);
            case DoubleTensor(var data) -> wrap(data, $DOUBLE);
            case LongTensor(var data) -> wrap(data, $LONG);
        }; } }""",
    "Instance.java": """
        class Values { static Value of(Tensor tensor) {
            if (tensor instanceof FloatTensor(var data)) return wrap(data, $FLOAT);
            if (tensor instanceof DoubleTensor held) return wrap(held, $DOUBLE);
            if (tensor instanceof LongTensor) return wrap(tensor, $LONG);
        } }""",
    "Switch.cs": """
        class Values { static Value Of(Tensor tensor) { switch (tensor) {
            case FloatTensor held: return Wrap(held, $FLOAT);
            case DoubleTensor held: return Wrap(held, $DOUBLE);
            case LongTensor held: return Wrap(held, $LONG);
        } } }""",
    "Properties.cs": """
        class Values { static Value Of(Tensor tensor) => tensor switch {
            FloatTensor { Data: var data } => Wrap(data, $FLOAT),
            DoubleTensor(var data) => Wrap(data, $DOUBLE),
            LongTensor => Wrap(tensor, $LONG),
        }; }""",
    "Generic.cs": """
        class Values { static Value Of(object tensor) => tensor switch {
            DenseTensor<float> held => Wrap(held, $FLOAT),
            DenseTensor<double> held => Wrap(held, $DOUBLE),
            DenseTensor<long> held => Wrap(held, $LONG),
        }; }""",
    "variables.dart": """
        Value of(Object data) => switch (data) {
          Float32List held => wrap(held, $FLOAT),
          Float64List held => wrap(held, $DOUBLE),
          Int64List _ => wrap(data, $LONG),
        };""",
    "objects.dart": """
        Value of(Tensor tensor) { switch (tensor) {
          case FloatTensor(:final data): return wrap(data, $FLOAT);
          case DoubleTensor(): return wrap(tensor, $DOUBLE);
          case LongTensor(): return wrap(tensor, $LONG);
        } }""",
    "negated.dart": """
        Value of(Object data) {
          if (data is Float32List) return wrap(data, $FLOAT);
          if (data is Int64List) return wrap(data, $LONG);
          if (data is! Float64List) return wrap(data, $LONG);
          return wrap(data, $DOUBLE);
        }""",
    "switch.go": """
        package ort
        func value(data any) Value {
            switch held := data.(type) {
            case []float32: return wrap(held, $FLOAT)
            case []float64: return wrap(held, $DOUBLE)
            case []int64: return wrap(held, $LONG)
            }
        }""",
    "named.go": """
        package ort
        func value(data any) Value {
            switch held := data.(type) {
            case *FloatTensor: return wrap(held, $FLOAT)
            case *DoubleTensor: return wrap(held, $DOUBLE)
            case *LongTensor: return wrap(held, $LONG)
            }
        }""",
    "variants.rs": """
        fn value(tensor: Tensor) -> Value { match tensor {
            Tensor::F32(data) => wrap(data, $FLOAT),
            Tensor::F64(data) => wrap(data, $DOUBLE),
            Tensor::I64(data) => wrap(data, $LONG),
        } }""",
    "fields.rs": """
        fn value(tensor: Tensor) -> Value { match tensor {
            Tensor::F32 { data, .. } => wrap(data, $FLOAT),
            Tensor::F64 { data, .. } => wrap(data, $DOUBLE),
            Tensor::I64 { data, .. } => wrap(data, $LONG),
        } }""",
    "instance.py": """
        def value(tensor):
            if isinstance(tensor, FloatTensor): return wrap(tensor, $FLOAT)
            if isinstance(tensor, DoubleTensor): return wrap(tensor, $DOUBLE)
            if isinstance(tensor, LongTensor): return wrap(tensor, $LONG)""",
    "match.py": """
        def value(tensor):
            match tensor:
                case FloatTensor(data): return wrap(data, $FLOAT)
                case DoubleTensor(data): return wrap(data, $DOUBLE)
                case LongTensor(): return wrap(tensor, $LONG)""",
    "scalars.py": """
        def value(given):
            if isinstance(given, np.float32): return wrap(given, $FLOAT)
            if isinstance(given, np.int64): return wrap(given, $LONG)
            if isinstance(given, np.int32): return wrap(given, ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32)
            if isinstance(given, np.float64): return wrap(given, $DOUBLE)
            if isinstance(given, float): return wrap(given, $DOUBLE)""",
    "instance.ts": """
        function value(data) {
          if (data instanceof Float32Array) return wrap(data, $FLOAT);
          if (data instanceof Float64Array) return wrap(data, $DOUBLE);
          if (data instanceof BigInt64Array) return wrap(data, $LONG);
        }""",
    "instance.php": """
        <?php
        function value($tensor) { return match (true) {
            $tensor instanceof FloatTensor => wrap($tensor, $FLOAT),
            $tensor instanceof DoubleTensor => wrap($tensor, $DOUBLE),
            $tensor instanceof LongTensor => wrap($tensor, $LONG),
        }; }""",
    "case.rb": """
        def value(tensor)
          case tensor
          when FloatTensor then wrap(tensor, $FLOAT)
          when Float then wrap([tensor], $DOUBLE)
          when DoubleTensor then wrap(tensor, $DOUBLE)
          when LongTensor then wrap(tensor, $LONG)
          end
        end""",
    "kinds.rb": """
        def value(tensor)
          return wrap(tensor, $FLOAT) if tensor.is_a?(FloatTensor)
          return wrap(tensor, $DOUBLE) if tensor.kind_of?(DoubleTensor)
          return wrap(tensor, $LONG) if tensor.instance_of?(LongTensor)
        end""",
    "isa.jl": """
        function value(data)
            if data isa Float32
                wrap(data, $FLOAT)
            elseif isa(data, Float64)
                wrap(data, $DOUBLE)
            elseif data isa Int64
                wrap(data, $LONG)
            end
        end""",
    "Clauses.hs": """
        module Clauses where
        value (FloatTensor held) = wrap held $FLOAT
        value (DoubleTensor held) = wrap held $DOUBLE
        value (LongTensor held) = wrap held $LONG""",
    "union.zig": """
        fn value(tensor: Tensor) Value { return switch (tensor) {
            .f32 => |data| wrap(data, $FLOAT),
            .f64 => |data| wrap(data, $DOUBLE),
            .i64 => |data| wrap(data, $LONG),
        }; }""",
}  # fmt: skip
PINS = """
        --- pins.toml
        api_version = 17
        [slots.OrtApi]
        CreateEnv = 3"""


@pytest.mark.parametrize("name", ARMS)
def test_the_code_of_another_type_is_reported(binding, name):
    source = ARMS[name] + PINS
    for mark, code in CODES.items():
        source = source.replace(mark, code)

    def findings(wrong):
        found = binding(name, source, wrong).verify(name, "pins.toml").brief()
        return [subject for rule, subject in found if rule == "wrong-enum"]

    assert findings(wrong=False) == []
    assert findings(wrong=True) == [f"{PREFIX}_FLOAT"]
