// A clang-tidy plugin that keeps the checks out of system headers.
//
// clang-tidy 19 runs every check over all of the standard library and GoogleTest, once for each
// source file, and then throws those findings away. That is most of its time.

#include <memory>
#include <string>
#include <vector>

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

namespace {

class NarrowTraversal : public clang::ASTConsumer {
 public:
  void HandleTranslationUnit(clang::ASTContext& context) override {
    std::vector<clang::Decl*> ours;
    // Those of a precompiled header are all the system's, and need not even be loaded.
    for (clang::Decl* const declaration : context.getTranslationUnitDecl()->noload_decls()) {
      const clang::SourceLocation where = declaration->getLocation();
      if (where.isValid() && !context.getSourceManager().isInSystemHeader(where)) {
        ours.push_back(declaration);
      }
    }
    context.setTraversalScope(ours);
  }
};

class ProjectScope : public clang::PluginASTAction {
 public:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& /*compiler*/,
                                                        llvm::StringRef /*file*/) override {
    return std::make_unique<NarrowTraversal>();
  }
  bool ParseArgs(const clang::CompilerInstance& /*compiler*/,
                 const std::vector<std::string>& /*arguments*/) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

const clang::FrontendPluginRegistry::Add<ProjectScope> registration(
    "project-scope", "visit only the declarations outside system headers");

}  // namespace
