#include "CommandLine.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace halfulp::tools {

Error makeUsageError(const Twine &message) {
  return {HalfulpErrorInvalidOption, message.str()};
}

MaybeError checkNotSameFile(StringRef program, StringRef output) {
  if (!sys::fs::equivalent(program, output))
    return std::nullopt;
  return makeUsageError("the output '" + output +
                        "' would replace the program; name another file");
}

void CommandLine::addFlag(StringRef name, StringRef value, StringRef help,
                          Handler handler) {
  flags.push_back({name, value, help, std::move(handler)});
}

void CommandLine::addTextFlag(StringRef name, StringRef value, StringRef help,
                              std::string &text) {
  addFlag(name, value, help, [&text](StringRef given) {
    text = given;
    return std::nullopt;
  });
}

void CommandLine::addCountFlag(StringRef name, StringRef help, int &count) {
  addFlag(name, "N", help, [name, &count](StringRef given) -> MaybeError {
    if (given.getAsInteger(10, count) || count < 0)
      return makeUsageError(name + " takes a count, not '" + given + "'");
    return std::nullopt;
  });
}

void CommandLine::addOptionFlag(StringRef name, StringRef value, StringRef help,
                                Options &options) {
  std::string option = name.ltrim('-').str();
  llvm::replace(option, '-', '_');
  addFlag(name, value, help, [option, &options](StringRef given) {
    return options.set(option, given.empty() ? "true" : given);
  });
}

void CommandLine::addCompilerFlags(Options &options) {
  addOptionFlag("--target", "CHIP",
                "cpu, sm_80, sm_89 or sm_90a (the module's, else cpu)",
                options);
  addOptionFlag("--accumulator", "TYPE",
                "default (the module's, else the target's) or f64", options);
  addOptionFlag("--check-finite", "[BOOL]",
                "fail at the first op that makes an infinity or NaN (false)",
                options);
  addOptionFlag("--measure", "[BOOL]",
                "add a result with each op's error and range (false)", options);
  addOptionFlag("--fuse", "[BOOL]", "true or false (true)", options);
  addOptionFlag("--tune", "[BOOL]",
                "on sm_90a, time the kernels for each product (false)",
                options);
  addOptionFlag("--vector-bits", "BITS", "host, 0, 128, 256 or 512 (host)",
                options);
  addOptionFlag("--dump-dir", "FOLDER", "gets the IR of each stage", options);
}

void CommandLine::addExecutorFlag(Options &options) {
  addOptionFlag("--executor", "NAME", "native, reference or simulator (native)",
                options);
}

void CommandLine::printHelp() const {
  outs() << "usage: " << tool << " " << operand << " [FLAGS]\n\n"
         << summary << "\n\n";
  for (const Flag &flag : flags) {
    std::string usage = flag.name.str();
    if (flag.value.starts_with("["))
      usage += "[=" + flag.value.drop_front().str();
    else if (!flag.value.empty())
      usage += (flag.name.starts_with("--") ? "=" : " ") + flag.value.str();
    outs() << formatv("  {0,-21} {1}\n", usage, flag.help);
  }
}

/// As in LLVM's tools, one dash is as good as two.
static bool isFlag(StringRef word, StringRef name) {
  if (!word.consume_front("-"))
    return false;
  word.consume_front("-");
  return word == name.ltrim('-');
}

MaybeError CommandLine::parseFlag(StringRef word, ArrayRef<char *> &rest) {
  auto [name, value] = word.split('=');
  auto flag = find_if(flags, [&](const Flag &candidate) {
    return isFlag(name, candidate.name);
  });
  if (flag == flags.end())
    return makeUsageError(
        "unknown flag '" + name + "'; the known ones are " +
        join(map_range(flags, [](const Flag &known) { return known.name; }),
             ", "));
  bool hasValue = word.contains('=');
  if (flag->value.empty() && hasValue)
    return makeUsageError(flag->name + " takes no value");
  bool needsValue = !flag->value.empty() && !flag->value.starts_with("[");
  if (needsValue && !hasValue && !rest.empty())
    value = rest.consume_front();
  if ((needsValue || hasValue) && value.empty())
    return makeUsageError(flag->name + " needs a value: " + flag->help);
  return flag->handler(value);
}

Result<std::string> CommandLine::parse(ArrayRef<char *> arguments) {
  std::vector<StringRef> files;
  bool flagsEnded = false;
  while (!arguments.empty()) {
    StringRef word = arguments.consume_front();
    if (flagsEnded || word == "-" || !word.starts_with("-"))
      files.push_back(word);
    else if (word == "--")
      flagsEnded = true;
    else if (MaybeError error = parseFlag(word, arguments))
      return *error;
  }
  if (files.size() != 1)
    return makeUsageError("give one " + operand + ", not " +
                          Twine(files.size()) + "; see --help");
  return files.front().str();
}

/// Whether the flag `name` stands anywhere before `--`.
static bool hasFlag(ArrayRef<char *> arguments, StringRef name) {
  return any_of(
      arguments.take_until([](StringRef word) { return word == "--"; }),
      [&](StringRef word) { return isFlag(word, name); });
}

int CommandLine::run(int argc, char **argv,
                     function_ref<MaybeError(StringRef)> body) {
  ArrayRef<char *> arguments(argv + 1, argv + argc);
  MaybeError error;
  if (hasFlag(arguments, "--help") || hasFlag(arguments, "-h")) {
    printHelp();
  } else if (hasFlag(arguments, "--version")) {
    outs() << tool << " " << HALFULP_VERSION << "\n";
  } else {
    try {
      Result<std::string> file = parse(arguments);
      error = file ? body(*file) : file.getError();
    } catch (const std::bad_alloc &) {
      error = {HalfulpErrorOutOfMemory, "out of memory"};
    }
  }
  outs().flush();
  if (outs().has_error() && !error)
    error = {HalfulpErrorFile,
             "cannot write the standard output: " + outs().error().message()};
  outs().clear_error();
  if (error)
    errs() << tool << ": error: " << error->message << "\n";
  return error ? 1 : 0;
}

} // namespace halfulp::tools
