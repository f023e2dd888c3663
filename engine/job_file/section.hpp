#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/wiring/job_graph.hpp"

namespace tapeline::engine {

/// One table of a job file, as plain data, so that only toml_file.cpp meets the TOML library.
/// Every accessor throws UsageError if a value is of the wrong kind.
class Section {
 public:
  struct Value {
    enum class Kind : std::uint8_t { text, integer, boolean, list, table, other };

    Kind kind = Kind::other;
    std::size_t line = 0;
    std::string key{};           ///< In its table.
    std::string text{};          ///< Also of an integer or a boolean.
    std::vector<Value> items{};  ///< Of a list, or of a table in the order of the file.
  };

  /// `table` must outlive it.
  Section(const Value& table, std::string file, std::string what);

  [[nodiscard]] const Written& written() const noexcept { return written_; }
  /// Refuses any other key, and suggests the nearest of these.
  void allow(const std::vector<std::string_view>& keys) const;
  void require(std::string_view key, std::string_view example) const;

  [[nodiscard]] std::optional<std::string> text(std::string_view key) const;
  [[nodiscard]] std::optional<std::string> text_or_integer(std::string_view key) const;
  /// One text stands for a list of one.
  [[nodiscard]] std::vector<std::string> texts(std::string_view key) const;
  [[nodiscard]] bool is_true(std::string_view key) const;
  /// The same for values of any kind.
  [[nodiscard]] std::vector<const Value*> values(std::string_view key) const;
  [[nodiscard]] std::optional<Section> section(std::string_view key, std::string what) const;
  /// The tables in the table `key`, each with its name.
  [[nodiscard]] std::vector<std::pair<std::string, Section>> named_sections(
      std::string_view key) const;

  /// `parse` is like those in quantities.hpp, and is given a text or an integer's digits.
  template <class Target, class Parse>
  void read(std::string_view key, Target& target, const Parse& parse) const {
    if (const std::optional<std::string> spelled = text_or_integer(key)) {
      target = parse(written_.at(key), *spelled);
    }
  }
  template <class Target, class Choice>
  void choose(std::string_view key, Target& target, const Words<Choice>& words) const {
    if (const std::optional<std::string> word = text(key)) {
      target = parse_choice(written_.at(key), *word, words);
    }
  }

 private:
  [[nodiscard]] const Value* find(std::string_view key) const noexcept;

  const Value* table_;
  Written written_;
};

/// The whole file as one table. Throws UsageError.
[[nodiscard]] Section::Value read_toml_file(const std::string& path);

template <class Named>
[[nodiscard]] std::vector<std::string_view> names_of(const std::vector<Named>& all) {
  std::vector<std::string_view> names;
  names.reserve(all.size());
  for (const Named& one : all) {
    names.emplace_back(one.name);
  }
  return names;
}

/// " Did you mean 'x'?", or nothing if none is near.
[[nodiscard]] std::string suggestion(std::string_view wrong,
                                     const std::vector<std::string_view>& known);

}  // namespace tapeline::engine
