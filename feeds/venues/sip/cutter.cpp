#include "feeds/venues/sip/cutter.hpp"

#include <ranges>

#include <tapeline/core/names.hpp>

#include "feeds/io/input/symbols.hpp"

namespace tapeline::feeds::sip {

std::optional<Cutter::Key> ReportCutter::key_of(std::string_view message) const {
  const std::string_view symbol = dialect_->symbol_of(message);
  return symbol.empty() ? std::nullopt : std::optional(static_cast<Key>(hash_of(symbol)));
}

std::string ReportCutter::symbol_in(std::string_view message) {
  return keeps_spelling_ ? std::string(dialect_->symbol_of(message))
                         : nasdaq_spelling(dialect_->symbol_of(message));
}

void ReportCutter::add(std::string_view message) {
  const Layout* const layout = dialect_->whole_layout_of(message);
  if (layout == nullptr || layout->is_report()) {
    return;
  }
  const bool is_status = layout->action == Action::status;
  const TradingState state = is_status ? dialect_->state_in(message) : TradingState{};
  if (!is_status || state.change != TradingState::Change::none) {
    latest_[{std::string(dialect_->symbol_of(message)), layout->action, state.only_on}] = message;
  }
}

std::vector<std::string> ReportCutter::restate(std::string_view /*last*/) const {
  const auto messages = std::views::values(latest_);
  return {messages.begin(), messages.end()};
}

std::string ReportCutter::without_trade(std::string_view message) const {
  const Layout* const layout = dialect_->layout_of(message);
  return std::string(layout != nullptr && layout->is_report() ? "" : message);
}

}  // namespace tapeline::feeds::sip
