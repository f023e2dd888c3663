#pragma once

// A thin cover over CLI11, which is so slow to compile that only flags.cpp includes it.

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <tapeline/engine/quantities.hpp>

namespace CLI {  // NOLINT(readability-identifier-naming): the library's name
class App;
}  // namespace CLI

namespace tapeline::cli {

/// Adds flags to one command, under one heading of its help. Targets must outlive the parsing.
class Flags {
 public:
  using Setter = std::function<void(const std::string&)>;

  Flags(CLI::App& command, std::string heading)
      : command_(&command), heading_(std::move(heading)) {}

  [[nodiscard]] Flags under(std::string heading) const { return {*command_, std::move(heading)}; }

  void value(const std::string& flag, const std::string& placeholder, const std::string& help,
             const Setter& set) const;
  void repeated(const std::string& flag, const std::string& placeholder, const std::string& help,
                std::vector<std::string>& target) const;
  void repeated(const std::string& flag, const std::string& placeholder, const std::string& help,
                const Setter& add) const;
  void toggle(const std::string& flag, const std::string& help, bool& target) const;
  void toggle(const std::string& flag, const std::string& help, const Setter& set) const;
  /// The next argument that is not a flag, which must be there.
  void argument(const std::string& name, const std::string& help, const Setter& set) const;
  /// The same, but it may be left out.
  void optional_argument(const std::string& name, const std::string& help, const Setter& set) const;
  /// The arguments that are not flags, of which there must be one at least.
  void inputs(const std::string& help, std::vector<std::string>& target) const;

  void text(const std::string& flag, const std::string& placeholder, const std::string& help,
            std::optional<std::string>& target) const {
    value(flag, placeholder, help, [&target](const std::string& text) { target = text; });
  }

  /// `parse` is like those in quantities.hpp.
  template <class Target, class Parse>
  void parsed(const std::string& flag, const std::string& placeholder, const std::string& help,
              Target& target, const Parse& parse) const {
    value(flag, placeholder, help,
          [flag, &target, parse = parse](const std::string& text) { target = parse(flag, text); });
  }

  template <class Choice, class Target>
  void choice(const std::string& flag,
              const std::vector<std::pair<std::string_view, Choice>>& choices,
              const std::string& help, Target& target) const {
    std::string names;
    for (const auto& choice : choices) {
      names.append(names.empty() ? "" : "|").append(choice.first);
    }
    parsed(flag, names, help, target, [choices](std::string_view name, std::string_view text) {
      return engine::parse_choice(name, text, choices);
    });
  }

 private:
  CLI::App* command_;
  std::string heading_;
};

/// The program's commands.
class Parser {
 public:
  Parser(const std::string& description, const std::string& version, const std::string& footer);
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser();

  [[nodiscard]] Flags add_command(const std::string& name, const std::string& help,
                                  const std::string& footer);
  /// The name of the command, which is empty if there was none. Nothing once help or the version
  /// has been printed. Throws UsageError.
  [[nodiscard]] std::optional<std::string> parse(std::span<const char* const> arguments);

 private:
  std::unique_ptr<CLI::App> app_;
};

}  // namespace tapeline::cli
