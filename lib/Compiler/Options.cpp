#include "halfulp/Compiler/Options.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace halfulp {

static Error makeValueError(StringRef name, StringRef value, StringRef known) {
  return {HalfulpErrorInvalidOption,
          ("unknown value '" + value + "' for the option '" + name +
           "'; the known ones are " + known)
              .str()};
}

template <typename T>
static MaybeError
choose(T &option, StringRef name, StringRef value,
       std::initializer_list<std::pair<StringRef, std::type_identity_t<T>>>
           choices) {
  for (const auto &[spelling, choice] : choices) {
    if (value == spelling) {
      option = choice;
      return std::nullopt;
    }
  }
  return makeValueError(name, value,
                        llvm::join(llvm::make_first_range(choices), ", "));
}

MaybeError Options::set(StringRef name, StringRef value) {
  if (name == "target") {
    std::optional<Chip> chip = parseChip(value);
    if (!chip)
      return makeValueError(name, value, kChipNames);
    target = chip;
    return std::nullopt;
  }
  if (name == "executor")
    return choose(executor, name, value,
                  {{"native", Executor::Native},
                   {"reference", Executor::Reference},
                   {"simulator", Executor::Simulator}});
  if (name == "accumulator")
    return choose(
        accumulator, name, value,
        {{"default", Accumulator::Default}, {"f64", Accumulator::F64}});
  for (auto [known, flag] : {std::pair("check_finite", &checkFinite),
                             {"measure", &measure},
                             {"fuse", &fuse},
                             {"tune", &tune}})
    if (name == known)
      return choose(*flag, name, value, {{"true", true}, {"false", false}});
  if (name == "vector_bits")
    return choose(vectorBits, name, value,
                  {{"host", std::nullopt},
                   {"0", 0},
                   {"128", 128},
                   {"256", 256},
                   {"512", 512}});
  if (name == "dump_dir") {
    dumpDirectory = value;
    return std::nullopt;
  }
  return Error{HalfulpErrorInvalidOption,
               "unknown option '" + name.str() +
                   "'; the known ones are target, executor, accumulator, "
                   "check_finite, measure, fuse, tune, vector_bits, dump_dir"};
}

} // namespace halfulp
