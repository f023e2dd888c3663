#include "feeds/text/table/text_table.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/text/columns/value_shapes.hpp"
#include "feeds/text/columns/vocabulary.hpp"
#include "feeds/text/expressions/row_condition.hpp"

namespace tapeline::feeds {
namespace {

bool is_blank(std::string_view field) noexcept { return trimmed(field).empty(); }

// A file that was appended to another brings its byte-order mark along, before any quote.
std::string as_name(std::string_view field) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (field.starts_with(byte_order_mark)) {
    field.remove_prefix(byte_order_mark.size());
    if (field.size() > 1 && field.front() == '"' && field.back() == '"') {
      field = field.substr(1, field.size() - 2);
    }
  }
  return folded(field);
}

}  // namespace

TextTable::TextTable(std::string name, std::unique_ptr<ByteStream> stream, BlockPool& pool,
                     TableOptions options)
    : cursor_(std::move(name), std::move(stream), pool),
      pool_(&pool),
      options_(std::move(options)) {
  for (const auto& column : {options_.time, options_.date, options_.symbol, options_.price,
                             options_.size, options_.side}) {
    if (column) {
      options_.expected.push_back(*column);
    }
  }
  options_.expected.insert(options_.expected.end(), options_.columns.begin(),
                           options_.columns.end());
}

Flow TextTable::read_head() {
  if (has_head_) {
    return Flow::data;
  }
  const Flow flow = head_reader_.read(cursor_, options_, head_, notes_);
  if (flow == Flow::data) {
    has_head_ = true;
    for (const std::string& name : head_.header.names) {
      sorted_names_.push_back(folded(name));
    }
    std::ranges::sort(sorted_names_);
    if (options_.where) {
      where_ = std::make_shared<RowCondition>(head_, *options_.where);
    }
  }
  return flow;
}

bool TextTable::find_row() {
  while (cursor_.peek()) {
    if (!cursor_.fault().empty()) [[unlikely]] {
      refuse_row(cursor_.fault());
    } else if ((is_footer_ && is_footer_(cursor_.record().fields())) ||
               (may_be_no_row() && is_decoration())) [[unlikely]] {
      cursor_.pass_record();
    } else if (!has_its_columns()) [[unlikely]] {
      refuse_row(explain_width());
    } else if (!where_ || select_row()) {
      return true;
    }
  }
  return false;
}

// False if the row has been filtered or refused.
bool TextTable::select_row() {
  const Results results = where_->evaluate(*this);
  const Outcome outcome = results.outcomes.front();
  if (outcome == Outcome::known && results.truths.front() != 0) {
    return true;
  }
  if (outcome == Outcome::known || outcome == Outcome::unknown) {
    filter_row();
  } else {
    refuse_row(fmt::format("in where=, {}. Correct the row or the condition.", explain(outcome)));
  }
  return false;
}

bool TextTable::is_selected_by(std::size_t column) const {
  return where_ && std::ranges::count(where_->fields(), folded(head_.header.names[column])) > 0;
}

bool TextTable::has_its_columns() const noexcept {
  const std::span<const std::string_view> fields = cursor_.record().fields();
  if (fields.size() <= head_.fields.back() || fields.size() > head_.most_fields) {
    return false;
  }
  for (std::size_t field = 0; fields.size() > head_.fields.size() && field < fields.size();
       ++field) {
    if (!is_blank(fields[field]) && !std::ranges::binary_search(head_.fields, field)) {
      return false;
    }
  }
  return true;
}

// Cheap, since every row is asked: a header, a rule or a blank has no field that begins with a
// digit.
bool TextTable::may_be_no_row() const noexcept {
  return std::ranges::none_of(cursor_.record().fields(), [](std::string_view field) {
    return !field.empty() && field.front() >= '0' && field.front() <= '9';
  });
}

bool TextTable::is_decoration() {
  const std::span<const std::string_view> fields = cursor_.record().fields();
  // A table that was pasted from Markdown ends in a fence.
  if (cursor_.record().blank() || (trimmed(cursor_.text()) == "```" && !has_its_columns())) {
    return true;
  }
  if (is_rule(fields) && (tally_.all() == 0 || !has_its_columns() || head_.fields.size() > 1)) {
    return true;
  }
  if (head_.fields.size() == 1 || !has_its_columns() ||
      !std::ranges::binary_search(sorted_names_, as_name(value(0)))) {
    return false;
  }
  std::vector<std::string> names;
  names.reserve(head_.fields.size());
  for (std::size_t column = 0; column < head_.fields.size(); ++column) {
    names.push_back(as_name(value(column)));
  }
  if (std::ranges::equal(names, head_.header.names, {}, {}, folded)) {
    note("the header is repeated among the rows, and was skipped there.");
    return true;
  }
  std::ranges::sort(names);
  if (names == sorted_names_) {
    // To reject this line alone would put the values below it in the wrong columns.
    throw line_error(name(), cursor_.line(),
                     "a second header gives the columns in another order. Split the file here.");
  }
  return false;
}

std::string TextTable::explain_width() const {
  const std::size_t fields = cursor_.record().fields().size();
  const std::size_t wanted = head_.fields.back() + 1;
  if (fields >= wanted && fields <= head_.most_fields) {
    return "the row has a value in a column with no name. Name the column in the header.";
  }
  return fmt::format("the row has {} field{}, but {} has {}. {}{}", fields, fields == 1 ? "" : "s",
                     options_.columns.empty() ? "the header" : "columns=", wanted,
                     fields > wanted ? "Put quotes around a value that holds the separator."
                                     : "Complete it; the file may be cut short.",
                     guess_at_row());
}

std::string TextTable::guess_at_row() const {
  const std::span<const std::string_view> fields = cursor_.record().fields();
  const auto is_total = [](std::string_view field) {
    const std::string word = folded(field);
    return word.starts_with("total") || word.starts_with("grand total") || word == "sum";
  };
  if (std::ranges::any_of(fields, is_total)) {
    return " It looks like a row of totals, which can be removed.";
  }
  if (fields.size() > 1 && std::ranges::none_of(fields, looks_like_a_value)) {
    if (!has_its_columns() && std::ranges::count_if(fields, is_known_name) > 1) {
      return fmt::format(
          " It looks like a header; if the table begins here, add ,header={} to the input.",
          cursor_.line());
    }
    if (tally_.all() == 0) {
      return " It looks like a second header or a row of units, which can be removed.";
    }
  }
  if (tally_.all() == 0 && fields.size() == head_.fields.size() + 1 && options_.columns.empty()) {
    return " If the header lacks a name, as R's does for its row names, give them all with "
           ",columns=a:b:c.";
  }
  return {};
}

void TextTable::refuse_value(std::size_t column, std::string_view cause) {
  refuse_row(fmt::format("in the column {}, {}{}", excerpt(head_.header.names[column]), cause,
                         guess_at_row()));
}

void TextTable::refuse_row(std::string_view reason) {
  if (!reject_) {
    throw line_error(name(), cursor_.line(),
                     fmt::format("{} With <<rejects=FILE>>, bad rows are set aside.", reason));
  }
  reject_(cursor_.line(), reason, cursor_.text());
  ++tally_.rejected;
  cursor_.pass_record();
}

void TextTable::note(std::string sentence) {
  if (std::ranges::find(notes_, sentence) == notes_.end()) {
    notes_.push_back(std::move(sentence));
  }
}

std::vector<std::string> TextTable::notes() const {
  std::vector<std::string> all = notes_;
  if (const std::optional<std::uint64_t> line = cursor_.first_recoded_line()) {
    all.push_back(
        fmt::format("line {} is not UTF-8, so the text was read as Windows-1252. For another "
                    "encoding, add ,encoding=NAME to the input.",
                    *line));
  }
  return all;
}

}  // namespace tapeline::feeds
