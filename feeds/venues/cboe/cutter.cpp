// What a cut of PITCH needs: the second, the statuses and the resting orders. A symbol is its own
// key.

#include "feeds/venues/cboe/cutter.hpp"

#include <algorithm>

#include "feeds/io/bytes/append.hpp"
#include "feeds/venues/cboe/image.hpp"

namespace tapeline::feeds::cboe {
namespace {

bool is_readable(std::string_view bytes) noexcept {
  return bytes.size() >= 2 && Message(bytes).is_sound();
}

class UnitCutter final : public Cutter {
 public:
  [[nodiscard]] std::optional<Key> key_of(std::string_view bytes) const override {
    if (!is_readable(bytes)) {
      return std::nullopt;
    }
    const Message message(bytes);
    if (message.has_symbol()) {
      return message.symbol();
    }
    if (message.action() == Action::notice && message.type() != Type::end_of_session) {
      return wire::little<Symbol>(bytes, 6);
    }
    // The image has the orders of the cut's symbols, so any other is of some other symbol. A survey
    // adds none, and goes by the symbol that the decoder gave each execution.
    if (message.is_about_an_order() && !is_surveying_) {
      return image_.symbol_of(message.order()).value_or(blank_symbol);
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string symbol_in(std::string_view bytes) override {
    is_surveying_ = true;
    return is_readable(bytes) && Message(bytes).has_symbol() ? text_of(Message(bytes).symbol())
                                                             : "";
  }

  void add(std::string_view bytes) override {
    is_cleared_ = is_cleared_ || (is_readable(bytes) && Message(bytes).action() == Action::clear);
    image_.add(bytes);
  }
  void prefetch(std::span<const std::string_view> messages) const noexcept override {
    image_.prefetch(messages);
  }
  void on_gap() override {
    image_.on_gap();
    is_cleared_ = false;
  }

  [[nodiscard]] std::vector<std::string> restate(std::string_view last) const override {
    std::vector<std::string> all = image_.messages();
    const auto sets_second = [](std::string_view bytes) {
      return Message(bytes).action() == Action::set_second;
    };
    if (is_cleared_) {
      all.insert(std::ranges::find_if_not(all, sets_second),
                 message_of(Type::unit_clear, std::string(4, '\0')));
    }
    const bool has_offset =
        is_readable(last) && Message(last).action() != Action::unknown && !sets_second(last);
    for (std::string& message : all) {
      if (!sets_second(message)) {
        wire::put_little(&message[2], has_offset ? Message(last).offset() : 0);
      }
    }
    return all;
  }

  [[nodiscard]] std::string without_trade(std::string_view bytes) const override {
    if (!is_readable(bytes) || !Message(bytes).bears_a_trade()) {
      return std::string(bytes);
    }
    const Message message(bytes);
    if (!message.is_about_an_order()) {
      return {};
    }
    std::string body(bytes.substr(2, 12));  // Its time and its order.
    if (message.action() == Action::execute) {
      wire::append_little<std::uint32_t>(body, message.shares());
      return message_of(Type::reduce_long, body);
    }
    if (message.shares_left() == 0) {
      return message_of(Type::delete_order, body);
    }
    wire::append_little<std::uint32_t>(body, message.shares_left());
    wire::append_little<std::uint64_t>(body, image_.price_of(message.order()));
    return message_of(Type::modify_long, body + '\3');
  }

 private:
  Image image_;
  bool is_surveying_ = false;
  bool is_cleared_ = false;  // Since the last gap, so its books are whole whatever was missed.
};

}  // namespace

std::unique_ptr<Cutter> make_cutter(const FeedOptions& /*options*/) {
  return std::make_unique<UnitCutter>();
}

}  // namespace tapeline::feeds::cboe
