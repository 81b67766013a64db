#include "Rules.h"
#include "halfulp/Transforms/Passes.h"
namespace halfulp::train {
#define GEN_PASS_DEF_APPLYRECIPESPASS
#include "halfulp/Transforms/Passes.h.inc"
} // namespace halfulp::train
namespace {
struct ApplyRecipesPass
    : halfulp::train::impl::ApplyRecipesPassBase<ApplyRecipesPass> {
  void runOnOperation() override {}
};
} // namespace
