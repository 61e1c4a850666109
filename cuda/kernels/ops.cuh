// The operations, numbered as in internal/device.
#pragma once

enum UnaryOp { Neg, Abs, ReLU, Sqrt, Exp, Log, Log10, Sin, Cos, Tanh, Sigmoid, GELU, Floor, Round };
enum BinaryOp {
  Add, Sub, Mul, Div, Pow, Maximum, Minimum, Eq, Ne, Lt, Le, Gt, Ge, ReLUGrad, TanhGrad, SigmoidGrad, GELUGrad
};
enum ReduceOp { Sum, Mean, Max, Min, ArgMax, ArgMin };
enum Distribution { Uniform, Normal, Integer };
