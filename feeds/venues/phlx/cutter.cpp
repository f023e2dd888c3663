// What a cut of either PHLX feed needs: each option's directory message, state and top, and for
// TOPO the second.

#include "feeds/venues/phlx/cutter.hpp"

#include <utility>

#include "feeds/io/input/index_table.hpp"
#include "feeds/venues/nasdaq/dialects.hpp"
#include "feeds/venues/phlx/option_sales.hpp"

namespace tapeline::feeds::phlx {
namespace {

class OptionsCutter final : public Cutter {
 public:
  explicit OptionsCutter(bool is_topo) noexcept
      : is_topo_(is_topo), layout_(is_topo ? topo_layout : trade_feed_layout) {}

  [[nodiscard]] std::optional<Key> key_of(std::string_view message) const override {
    const bool has_option = message.size() >= layout_.body_at + 4 && message[0] != 'M';
    return has_option ? std::optional<Key>(wire::big<std::uint32_t>(message, layout_.body_at))
                      : std::nullopt;
  }
  [[nodiscard]] std::string symbol_in(std::string_view message) override {
    return is_directory(message) ? OptionSales::name_in(layout_, message) : "";
  }
  [[nodiscard]] bool is_quote(std::string_view message) const override {
    return message[0] == 'q' || message[0] == 'Q';
  }

  void add(std::string_view message) override {
    const std::optional<Key> key = key_of(message);
    if (is_topo_ && message[0] == 'T') {
      second_ = message;
    } else if (key && !nasdaq::is_trade_or_break(message)) {
      add_to(option_numbered(static_cast<std::uint32_t>(*key)), message);
    }
  }
  void on_gap() override { second_.clear(); }

  [[nodiscard]] std::vector<std::string> restate(std::string_view last) const override {
    std::vector<std::string> all;
    if (!second_.empty()) {
      all.push_back(second_);
    }
    for (const auto part : {&Option::directory, &Option::action, &Option::quote,
                            &Option::earlier_side, &Option::later_side}) {
      for (const Option& option : options_) {
        if (!(option.*part).empty()) {
          restamp(all.emplace_back(option.*part), last);
        }
      }
    }
    return all;
  }

  [[nodiscard]] std::string without_trade(std::string_view message) const override {
    return std::string(nasdaq::is_trade_or_break(message) ? "" : message);
  }

 private:
  /// The latest message of each kind, or nothing.
  struct Option {
    std::string directory{};
    std::string action{};
    std::string quote{};
    /// A bid and an ask that came after the quote. The later one's condition holds for both.
    std::string earlier_side{};
    std::string later_side{};
  };

  [[nodiscard]] bool is_directory(std::string_view message) const noexcept {
    constexpr std::size_t id_and_terms = 12;
    return message[0] == (is_topo_ ? 'D' : 'm') &&
           message.size() >= layout_.body_at + layout_.root_width + id_and_terms;
  }

  Option& option_numbered(std::uint32_t id) {
    std::size_t& place = places_[id];
    if (place == 0) {
      options_.emplace_back();
      place = options_.size();
    }
    return options_[place - 1];
  }

  void add_to(Option& option, std::string_view message) const {
    const auto is_bid = [](std::string_view side) { return side[0] == 'b' || side[0] == 'B'; };
    if (is_directory(message)) {
      option.directory = message;
    } else if (message[0] == 'H') {
      // The steps of an opening neither halt an option nor resume it.
      const std::string_view state = message.substr(layout_.body_at + 4, 1);
      if (state == "H" || state == "T") {
        option.action = message;
      }
    } else if (is_quote(message)) {
      option.quote = message;
      option.earlier_side.clear();
      option.later_side.clear();
    } else if (phlx::is_quote(message[0])) {
      if (!option.later_side.empty() && is_bid(option.later_side) != is_bid(message)) {
        std::swap(option.earlier_side, option.later_side);
      }
      option.later_side = message;
    }
  }

  // A message is dated by when it came, so one from the morning could be taken for tomorrow's.
  void restamp(std::string& message, std::string_view last) const {
    if (is_topo_) {
      wire::put_big(&message[1], std::uint32_t{0});
    } else if (key_of(last)) {
      last.copy(&message[3], 8, 3);
    }
  }

  bool is_topo_;
  Layout layout_;
  std::string second_;
  std::vector<Option> options_;
  IndexTable<std::size_t> places_{std::pmr::get_default_resource()};  // In `options_`, from 1.
};

}  // namespace

std::unique_ptr<Cutter> make_trade_feed_cutter(const FeedOptions& /*options*/) {
  return std::make_unique<OptionsCutter>(/*is_topo=*/false);
}

std::unique_ptr<Cutter> make_topo_cutter(const FeedOptions& /*options*/) {
  return std::make_unique<OptionsCutter>(/*is_topo=*/true);
}

}  // namespace tapeline::feeds::phlx
