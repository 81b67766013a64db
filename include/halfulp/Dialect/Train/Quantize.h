// Copies in 8 and 4 bits, and their products.

#ifndef HALFULP_DIALECT_TRAIN_QUANTIZE_H
#define HALFULP_DIALECT_TRAIN_QUANTIZE_H

#include "halfulp/Dialect/Train/Dialect.h"

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Quantize.h.inc"

#endif // HALFULP_DIALECT_TRAIN_QUANTIZE_H
