// A trade of IEX's stands alone, so only the books of a cut need anything from before it.

#include "feeds/venues/iex/cutter.hpp"

#include "feeds/io/bytes/append.hpp"
#include "feeds/venues/iex/image.hpp"
#include "feeds/venues/iex/messages.hpp"

namespace tapeline::feeds::iex {
namespace {

class SessionCutter final : public Cutter {
 public:
  [[nodiscard]] std::optional<Key> key_of(std::string_view message) const override {
    return message.size() >= symbol_end ? std::optional(symbol_key_of(message)) : std::nullopt;
  }
  [[nodiscard]] std::string symbol_in(std::string_view message) override {
    return std::string(message.size() >= symbol_end ? wire::text(message, 10, 8) : "");
  }
  [[nodiscard]] bool is_quote(std::string_view message) const override { return message[0] == 'Q'; }

  void add(std::string_view message) override { image_.add(message); }

  [[nodiscard]] std::vector<std::string> restate(std::string_view /*last*/) const override {
    return image_.messages();
  }

  [[nodiscard]] std::string without_trade(std::string_view message) const override {
    if (message[0] == 'L' && message.size() >= size_for_books('L')) {
      return as_change_of_order(message);
    }
    return std::string(message[0] == 'T' || message[0] == 'B' ? "" : message);
  }

 private:
  /// An execution becomes the order's deletion, or a change of its size that keeps its place.
  [[nodiscard]] std::string as_change_of_order(std::string_view execution) const {
    constexpr std::size_t size_at = 26;
    const std::string_view order = image_.order_of(execution);
    const std::uint32_t had = order.empty() ? 0 : wire::little<std::uint32_t>(order, size_at);
    const auto taken = wire::little<std::uint32_t>(execution, size_at);
    std::string change = had > taken ? std::string{'M', '\1'} : std::string{'R', '\0'};
    change.append(execution, 2, size_at - 2);
    if (had > taken) {
      wire::append_little<std::uint32_t>(change, had - taken);
      change.append(order, size_at + 4, 8);
    }
    return change;
  }

  Image image_;
};

}  // namespace

std::unique_ptr<Cutter> make_cutter(const FeedOptions& /*options*/) {
  return std::make_unique<SessionCutter>();
}

}  // namespace tapeline::feeds::iex
