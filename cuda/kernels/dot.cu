// Matrix products that are too thin for tiles: each result is a reduction of its own.
#include "reduce.cuh"

using Products = Total<T, true>;

REDUCTION(dot, Products)
