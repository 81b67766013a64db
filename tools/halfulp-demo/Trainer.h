// Drives the functions of examples/transformer.mlir, which do all the
// arithmetic.

#ifndef HALFULP_TOOLS_DEMO_TRAINER_H
#define HALFULP_TOOLS_DEMO_TRAINER_H

#include "halfulp/Runtime/Program.h"
#include "llvm/ADT/StringRef.h"

#include <random>

namespace halfulp::demo {

class Trainer {
public:
  /// Starts from random parameters. `program` and `text` must outlive it.
  static Result<Trainer> create(const runtime::Program &program,
                                llvm::StringRef text);

  /// Takes one step on `batch` random passages, and returns their loss.
  Result<float> step(int64_t batch, float rate);

  /// Continues `prompt`, of at least a context, by the likeliest characters.
  Result<std::string> generate(llvm::StringRef prompt, size_t length) const;

  int64_t getContext() const { return context; }
  size_t countParameters() const {
    return state[0].getElements<float>().size();
  }

private:
  Trainer(const runtime::Program &program, llvm::StringRef text, unsigned seed)
      : program(program), text(text), random(seed) {}

  const runtime::Program &program;
  llvm::StringRef text;
  size_t stepFunction = 0, predictFunction = 0;
  int64_t context = 0;
  /// The parameters, and Adam's mean and variance.
  std::vector<runtime::Tensor> state;
  float count = 0;
  std::mt19937 random;
};

} // namespace halfulp::demo

#endif // HALFULP_TOOLS_DEMO_TRAINER_H
