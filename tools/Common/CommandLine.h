// The command line of a tool. `llvm::cl` would also accept LLVM's thousands of
// internal options, which can change bits, and one of which is `--threads`.

#ifndef HALFULP_TOOLS_COMMON_COMMANDLINE_H
#define HALFULP_TOOLS_COMMON_COMMANDLINE_H

#include "halfulp/Compiler/Options.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <functional>

namespace halfulp::tools {

/// A tool that takes one file and any of its flags.
class CommandLine {
public:
  using Handler = std::function<MaybeError(llvm::StringRef value)>;

  CommandLine(llvm::StringRef tool, llvm::StringRef operand,
              llvm::StringRef summary)
      : tool(tool), operand(operand), summary(summary) {}

  /// A flag is written `--name=VALUE` or `--name VALUE`. If `value` is empty it
  /// takes none, and if it is in brackets it may be left out.
  void addFlag(llvm::StringRef name, llvm::StringRef value,
               llvm::StringRef help, Handler handler);

  void addTextFlag(llvm::StringRef name, llvm::StringRef value,
                   llvm::StringRef help, std::string &text);

  void addCountFlag(llvm::StringRef name, llvm::StringRef help, int &count);

  /// The flags of `Options`, but for the executor.
  void addCompilerFlags(Options &options);

  void addExecutorFlag(Options &options);

  /// Parses the arguments and runs `body` on the file. Prints any error, and
  /// returns the exit status.
  int run(int argc, char **argv,
          llvm::function_ref<MaybeError(llvm::StringRef file)> body);

private:
  struct Flag {
    llvm::StringRef name, value, help;
    Handler handler;
  };

  void addOptionFlag(llvm::StringRef name, llvm::StringRef value,
                     llvm::StringRef help, Options &options);
  Result<std::string> parse(llvm::ArrayRef<char *> arguments);
  MaybeError parseFlag(llvm::StringRef word, llvm::ArrayRef<char *> &rest);
  void printHelp() const;

  llvm::StringRef tool, operand, summary;
  std::vector<Flag> flags;
};

Error makeUsageError(const llvm::Twine &message);

/// Refuses an output that would replace the program that it came from.
MaybeError checkNotSameFile(llvm::StringRef program, llvm::StringRef output);

} // namespace halfulp::tools

#endif // HALFULP_TOOLS_COMMON_COMMANDLINE_H
