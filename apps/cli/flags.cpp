#include "flags.hpp"

#include <CLI/CLI.hpp>

#include <tapeline/feeds/errors.hpp>

namespace tapeline::cli {
namespace {

// CLI11 would take -,tz=UTC for a flag and [a,b] for a list. No argument can hold a null.
constexpr char shield = '\0';

std::vector<std::string> shielded_in_reverse(std::span<const char* const> arguments) {
  std::vector<std::string> all(arguments.rbegin(), arguments.rend());
  for (std::string& argument : all) {
    if (argument.starts_with("-,") || argument.starts_with('[')) {
      argument.insert(0, 1, shield);
    }
  }
  return all;
}

std::string unshielded(const std::string& argument) {
  return argument.substr(argument.starts_with(shield) ? 1 : 0);
}

}  // namespace

void Flags::value(const std::string& flag, const std::string& placeholder, const std::string& help,
                  const Setter& set) const {
  command_->add_option(flag)
      ->description(help)
      ->each([set](const std::string& text) { set(unshielded(text)); })
      ->type_name(placeholder)
      ->group(heading_);
}

void Flags::repeated(const std::string& flag, const std::string& placeholder,
                     const std::string& help, const Setter& add) const {
  value(flag, placeholder, help, add);
  command_->get_options().back()->take_all();
}

void Flags::repeated(const std::string& flag, const std::string& placeholder,
                     const std::string& help, std::vector<std::string>& target) const {
  repeated(flag, placeholder, help, [&target](const std::string& text) { target.push_back(text); });
}

void Flags::toggle(const std::string& flag, const std::string& help, const Setter& set) const {
  command_->add_flag_callback(flag, [set] { set("true"); }, help)->group(heading_);
}

void Flags::toggle(const std::string& flag, const std::string& help, bool& target) const {
  command_->add_flag(flag, target, help)->group(heading_);
}

void Flags::argument(const std::string& name, const std::string& help, const Setter& set) const {
  value(name, "", help, set);
  command_->get_options().back()->required();
}

void Flags::optional_argument(const std::string& name, const std::string& help,
                              const Setter& set) const {
  command_->add_option_function<std::string>(name, set, help);
}

void Flags::inputs(const std::string& help, std::vector<std::string>& target) const {
  command_
      ->add_option_function<std::vector<std::string>>(
          "INPUT",
          [&target](const std::vector<std::string>& texts) {
            std::ranges::transform(texts, std::back_inserter(target), unshielded);
          },
          help)
      ->type_name("")
      ->required();
}

Parser::Parser(const std::string& description, const std::string& version,
               const std::string& footer)
    : app_(std::make_unique<CLI::App>(description, "tapeline")) {
  app_->set_version_flag("--version", version);
  app_->footer(footer);
  app_->require_subcommand(0, 1);
}

Parser::~Parser() = default;

Flags Parser::add_command(const std::string& name, const std::string& help,
                          const std::string& footer) {
  return {*app_->add_subcommand(name, help)->footer(footer), "Options"};
}

std::optional<std::string> Parser::parse(std::span<const char* const> arguments) {
  const auto chosen = [this] {
    return app_->get_subcommands().empty() ? "" : app_->get_subcommands().front()->get_name();
  };
  try {
    app_->parse(shielded_in_reverse(arguments));
  } catch (const CLI::Success& request) {
    app_->exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError(std::string(error.what()) + ". See tapeline " + chosen() +
                     (chosen().empty() ? "" : " ") + "--help.");
  }
  return chosen();
}

}  // namespace tapeline::cli
