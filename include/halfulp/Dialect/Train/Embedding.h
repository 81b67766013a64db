// Ops that look up the rows of a table.

#ifndef HALFULP_DIALECT_TRAIN_EMBEDDING_H
#define HALFULP_DIALECT_TRAIN_EMBEDDING_H

#include "halfulp/Dialect/Train/Dialect.h"

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Embedding.h.inc"

#endif // HALFULP_DIALECT_TRAIN_EMBEDDING_H
