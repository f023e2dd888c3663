#include "fuzz/parsers.hpp"

#include <stdexcept>

#include <tapeline/feeds/errors.hpp>
#include <tapeline/pinning/errors.hpp>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/text/expressions/expression.hpp"

namespace tapeline::fuzz {

Lines Parser::operator()(std::string_view bytes) const {
  const auto require_words = [](const std::exception& error) {
    if (std::string_view(error.what()).size() < 10) {
      throw std::logic_error("an error does not say what is wrong");
    }
  };
  // In a block of their own size, so that a sanitizer sees a read past their end.
  const std::vector<char> exact(bytes.begin(), bytes.end());
  Lines records;
  try {
    parse({exact.data(), exact.size()}, records);
  } catch (const feeds::FeedError& error) {
    require_words(error);
  } catch (const feeds::ExpressionError& error) {
    require_words(error);
  } catch (const UsageError& error) {
    require_words(error);
  } catch (const CpuError& error) {
    require_words(error);
  }
  return records;
}

const std::vector<Parser>& parsers() {
  static const std::vector<Parser> all{
      {"capture", parse_file},
      {"itch_file", parse_file, true},
      {"dbn", parse_file, true},
      {"table", parse_file},
      {"taq", parse_file},
      {"pillar", parse_datagrams, true},
      {"nasdaq", parse_datagrams, true},
      {"itch_night", parse_datagrams, true},
      {"iex", parse_datagrams, true},
      {"cts", parse_datagrams, true},
      {"utdf", parse_datagrams, true},
      {"memoir", parse_datagrams, true},
      {"pitch", parse_datagrams, true},
      {"quotes", parse_quotes},
      {"orders", parse_orders},
      {"snapshot", parse_snapshot, true},
      {"gap_fill", parse_gap_fill, true},
      {"responses", parse_responses, true},
      {"requests", parse_requests},
      {"login", parse_login_file},
      {"tape", parse_tape},
      {"expression", parse_expression},
      {"symbols", parse_symbols},
      {"job", parse_job},
      {"argument", parse_argument},
  };
  return all;
}

}  // namespace tapeline::fuzz
