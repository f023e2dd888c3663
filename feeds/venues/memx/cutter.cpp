// What a cut of MEMOIR Depth needs: the directory, the statuses, and the resting orders, which give
// its executions their sides.

#include "feeds/venues/memx/cutter.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "feeds/io/input/symbols.hpp"
#include "feeds/venues/memx/directory.hpp"
#include "feeds/venues/memx/image.hpp"

namespace tapeline::feeds::memx {
namespace {

bool is_a(Template type, std::string_view message) noexcept {
  return is_whole(message) && template_of(message) == type;
}

class SessionCutter final : public Cutter {
 public:
  explicit SessionCutter(bool native_symbols) noexcept : native_symbols_(native_symbols) {}

  [[nodiscard]] std::optional<Key> key_of(std::string_view message) const override {
    return is_whole(message) && names_security(template_of(message))
               ? std::optional<Key>(security_of(message))
               : std::nullopt;
  }
  [[nodiscard]] std::string symbol_in(std::string_view message) override {
    const std::string symbol =
        is_a(Template::directory, message) ? symbol_spelled(spelling_in(message)) : "";
    return native_symbols_ ? symbol : nasdaq_spelling(symbol);
  }
  [[nodiscard]] bool is_quote(std::string_view message) const override {
    return is_a(Template::clear_book, message);
  }

  void add(std::string_view message) override {
    image_.add(message);
    if (is_quote(message)) {
      clears_[security_of(message)] = message;
    }
  }
  void prefetch(std::span<const std::string_view> messages) const noexcept override {
    image_.prefetch(messages);
  }

  [[nodiscard]] std::vector<std::string> restate(std::string_view last) const override {
    std::vector<std::string> all = image_.messages();
    // A book that was cleared after a gap is whole, and so must it be in the cut.
    const auto clears = std::views::values(clears_);
    const auto first_order = std::ranges::find(all, Template::order_added, template_of);
    all.insert(first_order, clears.begin(), clears.end());
    if (is_whole(last)) {
      for (std::string& message : all) {
        wire::put_big(&message[sbe_header_size], time_of(last));
      }
    }
    return all;
  }

  [[nodiscard]] std::string without_trade(std::string_view message) const override {
    if (is_a(Template::order_executed, message)) {
      std::string body(message.substr(sbe_header_size, order_id_end - sbe_header_size));
      wire::append_big<std::uint32_t>(body, shares_taken_by(message));
      return message_of(Template::order_reduced, body);
    }
    return std::string(is_whole(message) && bears_trade(template_of(message)) ? "" : message);
  }

 private:
  bool native_symbols_;
  Image image_;
  std::map<std::uint16_t, std::string> clears_;  // The latest of each security.
};

}  // namespace

std::unique_ptr<Cutter> make_cutter(const FeedOptions& options) {
  return std::make_unique<SessionCutter>(options.native_symbols);
}

}  // namespace tapeline::feeds::memx
