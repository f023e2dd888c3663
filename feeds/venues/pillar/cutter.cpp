// What a cut of NYSE's feeds needs: the reset that names the market, the time references, and each
// symbol's mapping, status and orders.

#include "feeds/venues/pillar/cutter.hpp"

#include <map>

#include "feeds/io/input/symbols.hpp"
#include "feeds/venues/pillar/image.hpp"
#include "feeds/venues/pillar/requests.hpp"
#include "feeds/venues/pillar/symbol_file.hpp"

namespace tapeline::feeds::pillar {
namespace {

/// Where a message has its symbol's index, or 0.
std::size_t index_offset_of(Type type) noexcept {
  constexpr auto imbalance = static_cast<Type>(105);
  constexpr auto retail_interest = static_cast<Type>(114);
  constexpr auto summary = static_cast<Type>(223);
  const Family family = shape_of(type).family;
  if (family == Family::order || family == Family::execution || type == Type::quote) {
    return 8;
  }
  if (type == Type::mapping) {
    return 4;
  }
  const bool has_seconds = family == Family::report || least_size_for_books(type) != 0 ||
                           type == imbalance || type == retail_interest || type == summary;
  return has_seconds ? 12 : 0;
}

bool is_whole(std::string_view message, Type type) noexcept {
  return message.size() >= shape_of(type).least_size && Message{message}.type() == type;
}

/// Orders and quotes get the start of the current second. An order becomes a plain add, which
/// completes its own event, and which a handler that takes no refreshes knows too.
std::string at_current_second(std::string message) {
  if (Message{message}.type() == Type::add_order_refresh) {
    message = message_of(Type::add_order, std::string_view(message).substr(8));
  }
  if (takes_second_from_clock(Message{message}.type())) {
    wire::put_little(&message[4], std::uint32_t{0});
  }
  return message;
}

/// The transport has checked that each message has a header.
class ChannelCutter final : public Cutter {
 public:
  explicit ChannelCutter(const FeedOptions& options) : symbol_map_(options.symbol_map) {}

  [[nodiscard]] std::optional<Key> key_of(std::string_view bytes) const override {
    const Message message{bytes};
    const std::size_t offset = index_offset_of(message.type());
    return offset != 0 && bytes.size() >= offset + 4 ? std::optional<Key>(message.at(offset))
                                                     : std::nullopt;
  }

  [[nodiscard]] std::string symbol_in(std::string_view message) override {
    return is_whole(message, Type::mapping) ? nasdaq_spelling(wire::text(message, 8, 11)) : "";
  }

  [[nodiscard]] std::vector<std::pair<Key, std::string>> listed() const override {
    std::vector<std::pair<Key, std::string>> all;
    if (symbol_map_) {
      for (const auto& [index, mapping] : read_symbol_file(*symbol_map_)) {
        all.emplace_back(index, nasdaq_spelling(mapping.symbol));
      }
    }
    return all;
  }

  [[nodiscard]] bool is_quote(std::string_view message) const override {
    return Message{message}.type() == Type::quote;
  }

  void add(std::string_view message) override {
    image_->add(message);
    if (is_whole(message, Type::time_reference)) {
      references_[Message{message}.at(4)] = message;
    } else if (is_whole(message, Type::mapping)) {
      mapped_in_[Message{message}.at(4)] = session_;
    } else if (is_whole(message, Type::reset)) {
      on_session_start();
      reset_ = message;
    }
  }
  void prefetch(std::span<const std::string_view> messages) const noexcept override {
    image_->prefetch(messages);
  }

  // A decoder forgets the seconds at both of these, and at a gap, earlier sessions' mappings too.
  void on_gap() override {
    forget_seconds();
    oldest_session_ = session_;
  }
  void on_session_start() override {
    forget_seconds();
    ++session_;
  }

  [[nodiscard]] std::vector<std::string> restate(std::string_view /*last*/) const override {
    std::vector<std::string> before_reset;
    std::vector<std::string> rest;
    // The reset voids these again, but a decoder will have seen how many partitions there are.
    for (const auto& [id, reference] : forgotten_) {
      if (!references_.contains(id)) {
        before_reset.push_back(reference);
      }
    }
    if (!reset_.empty() || !before_reset.empty()) {
      rest.push_back(reset_.empty() ? message_of(Type::reset, std::string(10, '\0')) : reset_);
    }
    for (const auto& [id, reference] : references_) {
      rest.push_back(reference);
    }
    for (std::string& message : image_->messages()) {
      const std::uint64_t session = mapped_in_.at(key_of(message).value_or(0));
      const bool is_older = session != session_ && is_whole(message, Type::mapping);
      if (session >= oldest_session_) {
        (is_older ? before_reset : rest).push_back(at_current_second(std::move(message)));
      }
    }
    rest.insert(rest.begin(), before_reset.begin(), before_reset.end());
    return rest;
  }

  [[nodiscard]] std::string without_trade(std::string_view message) const override {
    constexpr std::size_t printable_at = 36;
    std::string quiet(message);
    if (is_whole(message, Type::execution)) {
      quiet[printable_at] = 0;
      return quiet;
    }
    const Family family = shape_of(Message{message}.type()).family;
    return family == Family::execution || family == Family::report ? "" : quiet;
  }

 private:
  void forget_seconds() {
    forgotten_.merge(references_);
    references_.clear();
  }

  std::optional<std::string> symbol_map_;
  std::unique_ptr<MarketImage> image_ = make_image();
  std::string reset_;
  std::map<std::uint32_t, std::string> references_;  // By partition or symbol.
  std::map<std::uint32_t, std::string> forgotten_;
  std::map<Key, std::uint64_t> mapped_in_;  // The session of each symbol's mapping.
  std::uint64_t session_ = 0;
  std::uint64_t oldest_session_ = 0;  // Whose mappings still hold.
};

}  // namespace

std::unique_ptr<Cutter> make_cutter(const FeedOptions& options) {
  return std::make_unique<ChannelCutter>(options);
}

}  // namespace tapeline::feeds::pillar
