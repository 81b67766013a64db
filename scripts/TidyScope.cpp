// A plugin that keeps clang-tidy to the project's own code.
//
// Left alone, clang-tidy parses, instantiates and walks the headers of MLIR and
// of the standard library for each file, which is nearly all of its time, and
// then drops what it found there.

#include "clang/AST/ASTContext.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Sema/Sema.h"
#include "clang/Sema/SemaConsumer.h"

using namespace clang;

namespace {

class OwnCode : public SemaConsumer {
  bool isForeign(const Decl *declaration) const {
    SourceLocation place = declaration->getLocation();
    return place.isInvalid() || sema->SourceMgr.isInSystemHeader(place);
  }

  void InitializeSema(Sema &given) override { sema = &given; }

  bool shouldSkipFunctionBody(Decl *function) override {
    return isForeign(function);
  }

  /// These come from the precompiled header, before there is a `Sema`.
  void HandleInterestingDecl(DeclGroupRef) override {}

  bool HandleTopLevelDecl(DeclGroupRef) override {
    std::erase_if(sema->PendingInstantiations,
                  [&](const auto &each) { return isForeign(each.first); });
    // Otherwise clang would miss the bodies that were just left out.
    sema->UndefinedButUsed.clear();
    return true;
  }

  void HandleTranslationUnit(ASTContext &context) override {
    std::vector<Decl *> own;
    for (Decl *declaration : context.getTranslationUnitDecl()->noload_decls())
      if (!isForeign(declaration))
        own.push_back(declaration);
    context.setTraversalScope(own);
  }

  Sema *sema = nullptr;
};

class Action : public PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler,
                                                 StringRef) override {
    compiler.getFrontendOpts().SkipFunctionBodies = true;
    return std::make_unique<OwnCode>();
  }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

} // namespace

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): how plugins register
static const FrontendPluginRegistry::Add<Action> registration("tidy-scope", "");
