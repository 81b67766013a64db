// What a fault of the compiler leaves behind: its input, and a command.

#ifndef HALFULP_LIB_COMPILER_REPRODUCER_H
#define HALFULP_LIB_COMPILER_REPRODUCER_H

#include "halfulp/Compiler/Compiler.h"

#include <atomic>
#include <csignal>

namespace halfulp {

/// While one lives, a signal that is about to kill the process first writes
/// the source to a temporary file and prints the command. A signal for which
/// the process has a handler of its own is left alone.
class Reproducer {
public:
  Reproducer(Source source, const Options &options, Output output);
  Reproducer(const Reproducer &) = delete;
  ~Reproducer();

  /// If `result` is an internal error, writes the file and puts the command in
  /// the message.
  template <typename T>
  Result<T> explain(Result<T> result) const {
    if (result || result.getError().kind != HalfulpErrorInternal)
      return result;
    return Error{HalfulpErrorInternal,
                 write().str() + result.getError().message};
  }

private:
  static void handleCrash(int signal);
  /// Gives a line for the user. A signal handler may call it.
  llvm::StringRef write() const;

  llvm::StringRef text;
  std::string path, notice;
  /// Its place among those that the handler knows, if there was one.
  std::atomic<const Reproducer *> *slot = nullptr;
  /// For the handler, since the thread's own stack may be full. It stands in
  /// for `hostsStack` if that is missing or smaller.
  std::vector<char> signalStack;
  stack_t hostsStack{};
};

} // namespace halfulp

#endif // HALFULP_LIB_COMPILER_REPRODUCER_H
