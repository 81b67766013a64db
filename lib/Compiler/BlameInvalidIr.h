// Tells a pass that refuses its input from one that leaves invalid IR.

#ifndef HALFULP_LIB_COMPILER_BLAMEINVALIDIR_H
#define HALFULP_LIB_COMPILER_BLAMEINVALIDIR_H

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"

namespace halfulp {

/// Notes the name of a pass that succeeded, but whose result did not verify.
class BlameInvalidIr final : public mlir::PassInstrumentation {
public:
  explicit BlameInvalidIr(std::string &culprit) : culprit(culprit) {}

  void runAfterPassFailed(mlir::Pass *pass, mlir::Operation *) override {
    // The manager reports both kinds alike, and only a subclass may ask which.
    struct Subclass : mlir::Pass {
      using Pass::getPassState;
    };
    if (!(pass->*&Subclass::getPassState)().irAndPassFailed.getInt())
      culprit = pass->getName();
  }

private:
  std::string &culprit;
};

} // namespace halfulp

#endif // HALFULP_LIB_COMPILER_BLAMEINVALIDIR_H
