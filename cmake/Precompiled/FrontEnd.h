// For code on the train dialect.

#include "Common.h"

#include "halfulp/Dialect/Train/Dialect.h"
