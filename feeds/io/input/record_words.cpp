#include <algorithm>
#include <string>
#include <vector>

#include <tapeline/feeds/record_words.hpp>

namespace tapeline::feeds {
namespace {

/// By a set of flags, one to a bit.
std::vector<std::string> all_sets_of(std::span<const std::string_view> words) {
  std::vector<std::string> texts{""};
  texts.reserve(std::size_t{1} << words.size());
  for (const std::string_view word : words) {
    // Each flag doubles the sets that there can be.
    for (std::size_t set = 0, sets = texts.size(); set < sets; ++set) {
      texts.push_back(std::string(texts[set]).append(set == 0 ? "" : "|").append(word));
    }
  }
  return texts;
}

constexpr auto trade_and_quote_columns = [] {
  std::array<std::string_view, trade_columns.size() + prevailing_columns.size()> all{};
  std::ranges::copy(prevailing_columns, std::ranges::copy(trade_columns, all.begin()).out);
  return all;
}();

}  // namespace

std::span<const std::string_view> column_names(Kinds kinds) noexcept {
  switch (kinds.first()) {
    case RecordTag::quote:
      return quote_columns;
    case RecordTag::level:
      return level_columns;
    case RecordTag::nbbo:
      return nbbo_columns;
    default:
      return std::span(trade_and_quote_columns)
          .first(kinds.prevailing ? trade_and_quote_columns.size() : trade_columns.size());
  }
}

std::string_view flags_text(const Trade& record) {
  if (!record.is_trade()) {
    return flags_text(quote_flags_in(record));
  }
  static const std::vector<std::string> texts = all_sets_of(flag_words);
  std::size_t set = 0;
  for (std::size_t flag = 0; flag < flag_words.size(); ++flag) {
    set |= (record.has(static_cast<TradeFlag>(flag)) ? std::size_t{1} : 0) << flag;
  }
  return texts[set];
}

std::string_view flags_text(QuoteFlags flags) {
  static const std::vector<std::string> texts = all_sets_of(quote_flag_words);
  return texts[flags.bits() % texts.size()];
}

}  // namespace tapeline::feeds
