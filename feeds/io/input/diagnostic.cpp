#include <utility>

#include <tapeline/feeds/diagnostic.hpp>
#include <tapeline/feeds/errors.hpp>

namespace tapeline {
namespace {

/// Copies `text`, with what `word` gives in the place of each option.
std::string with_options_worded(std::string_view text, const auto& word) {
  std::string worded;
  for (std::size_t open = text.find("<<"); open != std::string_view::npos; open = text.find("<<")) {
    const std::size_t close = text.find(">>", open);
    const std::string_view inside = text.substr(open + 2, close - open - 2);
    const std::string_view option = inside.substr(0, inside.find('='));
    const bool is_option =
        close != std::string_view::npos && !option.empty() &&
        option.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") == std::string_view::npos;
    worded += text.substr(0, open);
    if (close == open + 2) {
      worded += "<<";
      text.remove_prefix(close + 2);
      continue;
    }
    worded +=
        is_option ? word(option, inside.substr(std::min(option.size() + 1, inside.size()))) : "<";
    text.remove_prefix(is_option ? close + 2 : open + 1);
  }
  return worded.append(text);
}

std::string before_a_cause(const std::string& part) { return part.empty() ? "" : part + ": "; }

}  // namespace

std::string as_flag(std::string_view option, std::string_view value) {
  return std::string("--").append(option).append(value.empty() ? "" : " ").append(value);
}

std::vector<std::string> Diagnostic::options() const {
  std::vector<std::string> named;
  with_options_worded(cause, [&named](std::string_view option, std::string_view /*value*/) {
    return named.emplace_back(option);
  });
  return named;
}

std::string Diagnostic::text(Wording wording) const {
  return before_a_cause(input) + before_a_cause(place) + with_options_worded(cause, wording);
}

std::string Diagnostic::unworded() const {
  return before_a_cause(input) + before_a_cause(place) + cause;
}

std::vector<std::string> texts_of(const std::vector<Diagnostic>& diagnostics, Wording wording) {
  std::vector<std::string> texts;
  texts.reserve(diagnostics.size());
  for (const Diagnostic& diagnostic : diagnostics) {
    texts.push_back(diagnostic.text(wording));
  }
  return texts;
}

std::string at_byte(std::uint64_t offset) { return "byte " + std::to_string(offset); }
std::string at_line(std::uint64_t line) { return "line " + std::to_string(line); }

Error::Error(Diagnostic diagnostic)
    : std::runtime_error(diagnostic.text()),
      diagnostic_(std::make_shared<const Diagnostic>(std::move(diagnostic))) {}

Error::Error(std::string_view input, std::string_view cause) : Error(input, {}, cause) {}

Error::Error(std::string_view input, std::string_view place, std::string_view cause)
    : Error(Diagnostic(input, place, cause)) {}

}  // namespace tapeline
