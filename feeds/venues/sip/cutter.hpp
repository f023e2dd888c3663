#pragma once

#include <map>
#include <string>
#include <tuple>

#include "feeds/io/input/cutter.hpp"
#include "feeds/io/input/feed_input.hpp"
#include "feeds/venues/sip/layout.hpp"

namespace tapeline::feeds::sip {

/// A report stands alone, so a cut needs only each symbol's round lot and trading state.
class ReportCutter : public Cutter {
 public:
  /// The dialect must outlive it.
  ReportCutter(const Dialect& dialect, const FeedOptions& options) noexcept
      : dialect_(&dialect), keeps_spelling_(options.native_symbols) {}

  [[nodiscard]] std::optional<Key> key_of(std::string_view message) const override;
  [[nodiscard]] std::string symbol_in(std::string_view message) override;
  void add(std::string_view message) override;
  [[nodiscard]] std::vector<std::string> restate(std::string_view last) const override;
  [[nodiscard]] std::string without_trade(std::string_view message) const override;

 private:
  const Dialect* dialect_;
  bool keeps_spelling_;
  // By symbol, by kind, and by the one venue that a halt is on.
  std::map<std::tuple<std::string, Action, char>, std::string> latest_;
};

}  // namespace tapeline::feeds::sip
