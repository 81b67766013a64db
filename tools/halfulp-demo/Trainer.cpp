#include "Trainer.h"

#include <algorithm>

namespace halfulp::demo {

using runtime::Tensor;

static constexpr size_t kStateTensors = 3;
static constexpr unsigned kSeed = 1;
static constexpr float kInitialRange = 0.08f;

static bool isF32(const runtime::ValueSignature &value) {
  return value.elementType == HalfulpF32;
}

/// What `Program::run` cannot check: that this file can read the results.
static bool hasExpectedShape(const runtime::FunctionSignature &step,
                             const runtime::FunctionSignature &predict) {
  return step.results.size() == kStateTensors + 1 &&
         std::ranges::all_of(step.results, isF32) &&
         step.results.back().sizes.empty() && predict.arguments.size() == 2 &&
         predict.arguments[1].sizes.size() == 2 &&
         predict.arguments[1].sizes[1] > 0 && predict.results.size() == 1 &&
         isF32(predict.results[0]) && predict.results[0].sizes.size() == 3;
}

Result<Trainer> Trainer::create(const runtime::Program &program,
                                llvm::StringRef text) {
  Result<size_t> step = program.findFunction("step");
  Result<size_t> predict = program.findFunction("predict");
  if (!step || !predict)
    return (step ? predict : step).getError();
  const auto &functions = program.getSignature().functions;
  if (!hasExpectedShape(functions[*step], functions[*predict]))
    return Error{HalfulpErrorInvalidProgram,
                 "'step' must return three f32 tensors and a loss, and "
                 "'predict' f32 logits for a static context"};

  Trainer trainer(program, text, kSeed);
  trainer.stepFunction = *step;
  trainer.predictFunction = *predict;
  trainer.context = functions[*predict].arguments[1].sizes[1];
  if (std::ssize(text) <= trainer.context)
    return Error{HalfulpErrorFile,
                 "the text must be longer than the context of " +
                     std::to_string(trainer.context) + " characters"};
  for (size_t index = 0; index < kStateTensors; ++index) {
    Result<Tensor> tensor =
        Tensor::allocate(HalfulpF32, functions[*step].results[index].sizes);
    if (!tensor)
      return tensor.getError();
    std::ranges::fill(tensor->getElements<float>(), 0);
    trainer.state.push_back(std::move(*tensor));
  }
  // Not a standard distribution, whose numbers differ between C++ libraries.
  for (float &parameter : trainer.state[0].getElements<float>())
    parameter = kInitialRange * (float(trainer.random()) * 0x1p-31f - 1);
  return trainer;
}

Result<float> Trainer::step(int64_t batch, float rate) {
  std::vector<int64_t> characters, next;
  for (int64_t row = 0; row < batch; ++row) {
    const uint8_t *start =
        text.bytes_begin() + random() % (text.size() - context);
    characters.insert(characters.end(), start, start + context);
    next.insert(next.end(), start + 1, start + context + 1);
  }
  count += 1;
  int64_t sizes[] = {batch, context}, positions = batch * context;
  HalfulpTensor arguments[] = {
      state[0].getView(),
      state[1].getView(),
      state[2].getView(),
      {characters.data(), HalfulpI64, 2, sizes, nullptr},
      {next.data(), HalfulpI64, 1, &positions, nullptr},
      {&count, HalfulpF32, 0, nullptr, nullptr},
      {&rate, HalfulpF32, 0, nullptr, nullptr}};
  Result<std::vector<Tensor>> results = program.run(stepFunction, arguments);
  if (!results)
    return results.getError();
  float loss = results->back().getElements<float>()[0];
  results->pop_back();
  state = std::move(*results);
  return loss;
}

Result<std::string> Trainer::generate(llvm::StringRef prompt,
                                      size_t length) const {
  std::vector<int64_t> characters(prompt.bytes_begin(), prompt.bytes_end());
  for (size_t made = 0; made < length; ++made) {
    int64_t sizes[] = {1, context};
    HalfulpTensor arguments[] = {state[0].getView(),
                                 {&characters[characters.size() - context],
                                  HalfulpI64, 2, sizes, nullptr}};
    Result<std::vector<Tensor>> results =
        program.run(predictFunction, arguments);
    if (!results)
      return results.getError();
    const Tensor &logits = results->front();
    std::span<float> last =
        logits.getElements<float>().last(logits.getSizes().back());
    characters.push_back(std::ranges::max_element(last) - last.begin());
  }
  return std::string(characters.end() - length, characters.end());
}

} // namespace halfulp::demo
