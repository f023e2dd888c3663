// Every line near the top is tried as the header under every usual separator, and the reading that
// explains the rows below it best wins. A line that could be a row is never skipped as a title.

#include "feeds/text/table/layout.hpp"

#include <algorithm>
#include <compare>
#include <span>
#include <utility>

#include "feeds/text/columns/value_shapes.hpp"
#include "feeds/text/columns/vocabulary.hpp"
#include "feeds/text/table/header.hpp"
#include "feeds/text/table/sample.hpp"

namespace tapeline::feeds {
namespace {

constexpr std::string_view usual_separators = ",\t;| ";
constexpr std::string_view marked_separators = ",\t;|";
constexpr std::size_t most_titles = 64;

bool is_filled(const std::string& field) { return !trimmed(field).empty(); }

/// What speaks for a line being the header, weightiest first.
struct Merit {
  std::size_t expected_names = 0;
  bool has_rows = false;
  bool names_the_columns = false;
  std::size_t known_names = 0;
  bool heads_values = false;  ///< A known name has a number or a time just below it.
  std::size_t rows = 0;       ///< Those below it of its width that hold a number or a time.
  std::size_t values = 0;
  std::size_t lines_as_wide = 0;
  std::size_t width = 0;

  std::strong_ordering operator<=>(const Merit&) const = default;
};

struct Candidate {
  Merit merit;
  Layout layout;
};

/// The sample, as one separator splits it.
class Reading {
 public:
  Reading(std::string_view text, bool last, char separator, const TableOptions& options)
      : text_(text),
        options_(&options),
        separator_(separator),
        sample_(sample_records(text, {separator, true}, last)) {
    for (const SampledRecord& record : sample_.records) {
      std::vector<bool>& values = values_.emplace_back();
      for (const std::string& field : record.fields) {
        values.push_back(looks_like_a_value(field));
      }
    }
  }

  [[nodiscard]] bool full() const noexcept { return sample_.full; }

  [[nodiscard]] std::optional<Candidate> first_as_header() const {
    if (sample_.records.empty()) {
      return std::nullopt;
    }
    return Candidate{merit_of(fields(0), 1), layout_at(0, true)};
  }

  [[nodiscard]] std::optional<Candidate> best_header() const {
    std::optional<Candidate> best;
    for (std::size_t line = 0; line < std::min(values_.size(), most_titles); ++line) {
      const bool heads_values = has_name_over_value(line);
      if (!is_wide_enough(fields(line)) || (value_count(line) > 0 && !heads_values) ||
          has_a_row_above(line)) {
        continue;
      }
      Merit merit = merit_of(fields(line), line + 1);
      merit.heads_values = heads_values;
      if (!best || merit > best->merit) {
        best = {merit, layout_at(line, true)};
        // A second table further down must not turn this one into a title.
        if (heads_values && merit.names_the_columns) {
          break;
        }
      }
    }
    return best;
  }

  /// For a table whose names the user gives. It may have a header all the same.
  [[nodiscard]] std::optional<Candidate> start_of_rows() const {
    const std::vector<std::string>& names = options_->columns;
    for (std::size_t line = 0; line < values_.size(); ++line) {
      const bool has_values = value_count(line) > 0;
      if (has_values || is_as_wide(fields(line), names)) {
        const bool is_header = !has_values && std::ranges::any_of(fields(line), [&](auto& field) {
          return is_expected(field) || is_known(field);
        });
        return Candidate{merit_of(names, line), layout_at(line, is_header)};
      }
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] const std::vector<std::string>& fields(std::size_t line) const {
    return sample_.records[line].fields;
  }
  [[nodiscard]] std::size_t value_count(std::size_t line) const {
    return static_cast<std::size_t>(std::ranges::count(values_[line], true));
  }
  [[nodiscard]] bool is_expected(const std::string& name) const {
    return std::ranges::count(options_->expected, folded(name), folded) > 0;
  }
  // A ticker such as T or PX is no sign of a header.
  [[nodiscard]] static bool is_known(const std::string& name) {
    return (name.size() > 2 || folded(name) == "ts") &&
           name.find_first_of(marked_separators) == std::string::npos && is_known_name(name);
  }

  // Any separator that is absent splits the text into one column, and spaces split every sentence.
  [[nodiscard]] bool is_wide_enough(const std::vector<std::string>& names) const {
    if (options_->separator) {
      return true;
    }
    if (names.size() == 1) {
      return separator_ == ',' && names[0].find_first_of("\t;|") == std::string::npos;
    }
    return separator_ != ' ' || names.size() > 2 || std::ranges::all_of(names, is_known);
  }

  [[nodiscard]] bool has_name_over_value(std::size_t line) const {
    if (line + 1 == values_.size() || !is_as_wide(fields(line + 1), fields(line))) {
      return false;
    }
    for (std::size_t at = 0; at < std::min(values_[line].size(), values_[line + 1].size()); ++at) {
      const std::string& name = fields(line)[at];
      if (values_[line + 1][at] && (is_expected(name) || is_known(name))) {
        return true;
      }
    }
    return false;
  }

  [[nodiscard]] std::optional<std::size_t> first_row_below(std::size_t line) const {
    for (std::size_t row = line + 1; row < values_.size(); ++row) {
      if (value_count(row) > 0 && is_as_wide(fields(row), fields(line))) {
        return row;
      }
    }
    return std::nullopt;
  }

  // "Exported,2026-03-09" is a title, because it lacks values where the rows have them.
  [[nodiscard]] bool has_a_row_above(std::size_t line) const {
    const std::optional<std::size_t> model = first_row_below(line);
    for (std::size_t above = 0; above < line; ++above) {
      if (is_a_row_of_any_table(above)) {
        return true;
      }
      const bool could_be_row =
          model ? is_as_wide(fields(above), fields(line)) &&
                      2 * shared_values(above, *model) > value_count(*model)
                : value_count(above) > 0 && !std::ranges::any_of(fields(line), is_known);
      if (could_be_row) {
        return true;
      }
    }
    return false;
  }

  // A title begins with a word, and is not followed by another of its own shape.
  [[nodiscard]] bool is_a_row_of_any_table(std::size_t line) const {
    const bool wide = value_count(line) > 1 ||
                      (value_count(line) > 0 && std::ranges::count_if(fields(line), is_filled) > 2);
    return wide && (values_[line].front() || values_[line + 1] == values_[line]);
  }

  [[nodiscard]] std::size_t shared_values(std::size_t a, std::size_t b) const {
    std::size_t shared = 0;
    for (std::size_t at = 0; at < std::min(values_[a].size(), values_[b].size()); ++at) {
      const bool alike =
          values_[a][at] && values_[b][at] && is_number(fields(a)[at]) == is_number(fields(b)[at]);
      shared += alike ? 1U : 0U;
    }
    return shared;
  }

  [[nodiscard]] Merit merit_of(const std::vector<std::string>& names, std::size_t first_row) const {
    // With no rows to go by, spaces would split `Trade Id|Source of Trade` into the most columns.
    const bool splits_names =
        separator_ == ' ' && std::ranges::any_of(names, [](const std::string& name) {
          return name.find_first_of(marked_separators) != std::string::npos;
        });
    Merit merit{.width = splits_names ? 0 : names.size()};
    std::ptrdiff_t most_filled = 0;
    for (std::size_t row = first_row; row < values_.size(); ++row) {
      if (is_as_wide(fields(row), names)) {
        ++merit.lines_as_wide;
        merit.rows += value_count(row) > 0 ? 1U : 0U;
        merit.values += value_count(row);
        most_filled = std::max(most_filled, std::ranges::count_if(fields(row), is_filled));
      }
    }
    // Or else another separator would find a header among the lines of that row.
    merit.has_rows = merit.rows > 0 || (first_row == values_.size() && sample_.ends_in_quotes);
    for (const std::string& name : names) {
      merit.expected_names += is_expected(name) ? 1U : 0U;
      // In a table that is all text, such a word may as well be a value.
      merit.known_names += merit.has_rows && is_known(name) ? 1U : 0U;
    }
    // A data frame's index has no name.
    const std::ptrdiff_t index = is_filled(names.front()) ? 0 : 1;
    merit.names_the_columns = std::ranges::count_if(names, is_filled) + index >= most_filled;
    return merit;
  }

  [[nodiscard]] Layout layout_at(std::size_t line, bool has_header) const {
    const SampledRecord& record = sample_.records[line];
    CsvRecord bare;
    const bool sound = bare.parse(text_.substr(record.begin, record.end - record.begin),
                                  {separator_, false}, true) == CsvRecord::Outcome::complete;
    const bool padded = !sound || separator_ == ' ' ||
                        (bare.fields().size() > 1 &&
                         std::ranges::all_of(bare.fields().subspan(1),
                                             [](std::string_view field) {
                                               return field.empty() || field.front() == ' ';
                                             }) &&
                         !bare.fields()[1].empty());
    return {{separator_, padded}, record.begin, record.lines_before, has_header};
  }

  std::string_view text_;
  const TableOptions* options_;
  char separator_;
  Sample sample_;
  std::vector<std::vector<bool>> values_;  // Which fields are numbers or times.
};

}  // namespace

bool is_as_wide(const std::vector<std::string>& row, const std::vector<std::string>& names) {
  const std::span longer(row.size() > names.size() ? row : names);
  return std::ranges::none_of(longer.subspan(std::min(row.size(), names.size())), is_filled);
}

LayoutGuess guess_layout(std::string_view text, bool last, const TableOptions& options,
                         bool header_is_first) {
  const std::string separators =
      options.separator ? std::string(1, *options.separator) : std::string(usual_separators);
  LayoutGuess guess{.layout = {}, .final = true};
  std::optional<Merit> best;
  bool has_tried_one_column = false;
  for (const char separator : separators) {
    // All those that are absent give the same reading, and the first wins a tie.
    if (separator != ',' && separator != ' ' && text.find(separator) == std::string_view::npos &&
        std::exchange(has_tried_one_column, true)) {
      continue;
    }
    const Reading reading(text, last, separator, options);
    guess.final = guess.final && reading.full();
    std::optional<Candidate> candidate;
    if (header_is_first) {
      candidate = reading.first_as_header();
    } else {
      candidate = options.columns.empty() ? reading.best_header() : reading.start_of_rows();
    }
    if (candidate && (!best || candidate->merit > *best)) {
      best = candidate->merit;
      guess.layout = candidate->layout;
    }
  }
  guess.likely = best && (best->has_rows || (best->expected_names > 0 && best->lines_as_wide > 0));
  return guess;
}

}  // namespace tapeline::feeds
