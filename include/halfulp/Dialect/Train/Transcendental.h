// Elementary functions, and ops that guard their edges.

#ifndef HALFULP_DIALECT_TRAIN_TRANSCENDENTAL_H
#define HALFULP_DIALECT_TRAIN_TRANSCENDENTAL_H

#include "halfulp/Dialect/Train/Dialect.h"

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Transcendental.h.inc"

#endif // HALFULP_DIALECT_TRAIN_TRANSCENDENTAL_H
