// What a cut of ITCH needs: the directory, the states and the resting orders.

#include "feeds/venues/itch/cutter.hpp"

#include <algorithm>
#include <limits>

#include "feeds/io/bytes/append.hpp"
#include "feeds/venues/itch/day.hpp"
#include "feeds/venues/itch/image.hpp"

namespace tapeline::feeds::itch {
namespace {

/// The eight bytes from which a decoder learns the symbol of the message's locate, or null.
const char* stock_in(std::string_view message) noexcept {
  static constexpr std::array<nasdaq::Shape, 5> places{
      {{'R', 11}, {'Q', 19}, {'A', 24}, {'F', 24}, {'P', 24}}};
  static constexpr nasdaq::Lengths offsets(places);
  return offsets[message[0]] != 0 && is_whole(message) ? &message[offsets[message[0]]] : nullptr;
}

/// Returns whether the message has changed the symbol of its locate.
bool learn_from(std::string_view message, SymbolDirectory& symbols) {
  const char* const stock = stock_in(message);
  if (stock == nullptr) {
    return false;
  }
  const std::uint64_t before = symbols.spelling(locate_of(message));
  symbols.learn(locate_of(message), stock);
  return symbols.spelling(locate_of(message)) != before;
}

/// A directory message that gives a symbol and nothing else.
std::string naming(std::uint16_t locate, std::uint64_t spelling) {
  std::string message = "R";
  wire::append_big<std::uint16_t>(message, locate);
  message.append(8, '\0');
  wire::append_little<std::uint64_t>(message, spelling);
  return message.append(2, ' ').append(4, '\0').append(9, ' ').append(4, '\0').append(1, ' ');
}

/// An order whose side is not known is put back as it came: by replacing one that is not known.
std::string as_replacement(std::string_view add) {
  const std::string_view ref = add.substr(11, 8);
  return std::string("U")
      .append(add, 1, 10)
      .append(ref)
      .append(ref)
      .append(add, 20, 4)
      .append(add, 32, 4);
}

class StreamCutter final : public Cutter {
 public:
  explicit StreamCutter(Version version) : time_at_(version == Version::plus ? 3 : 5) {}

  [[nodiscard]] std::optional<Key> key_of(std::string_view message) const override {
    const std::uint16_t locate = message.size() >= 3 ? locate_of(message) : 0;
    return locate != 0 ? std::optional<Key>(locate) : std::nullopt;
  }

  [[nodiscard]] std::string symbol_in(std::string_view message) override {
    return std::string(learn_from(message, symbols_) ? wire::text({stock_in(message), 8}, 0, 8)
                                                     : "");
  }

  void add(std::string_view message) override {
    learn_from(message, symbols_);
    image_->add(message);
  }
  void prefetch(std::span<const std::string_view> messages) const noexcept override {
    image_->prefetch(messages);
  }

  [[nodiscard]] std::vector<std::string> restate(std::string_view last) const override {
    std::vector<std::string> all = image_->messages();
    SymbolDirectory restated(std::pmr::get_default_resource());
    for (std::string& message : all) {
      learn_from(message, restated);
      if (message[0] == 'A' && message[19] == ' ') {
        message = as_replacement(message);
      }
    }
    // After a late start, a symbol may be known only from messages that have left nothing.
    for (std::uint16_t locate = std::numeric_limits<std::uint16_t>::max(); locate > 0; --locate) {
      if (restated.spelling(locate) != symbols_.spelling(locate)) {
        all.push_back(naming(locate, symbols_.spelling(locate)));
      }
    }
    // A message is dated by when it came, so one from the morning could be taken for tomorrow's.
    if (is_whole(last)) {
      for (std::string& message : all) {
        copy_time(last, message);
      }
    }
    return all;
  }

  [[nodiscard]] std::string without_trade(std::string_view message) const override {
    if (!is_whole(message) || !bears_trade(message)) {
      return std::string(message);
    }
    if (message[0] == 'E' || message[0] == 'C') {
      return std::string("X").append(message, 1, nasdaq::itch_lengths['X'] - 1);
    }
    const char* const stock = stock_in(message);
    const std::uint16_t locate = locate_of(message);
    if (stock == nullptr || locate == 0 ||
        wire::little<std::uint64_t>(stock) == symbols_.spelling(locate)) {
      return {};
    }
    std::string named = naming(locate, wire::little<std::uint64_t>(stock));
    copy_time(message, named);
    return named;
  }

 private:
  void copy_time(std::string_view from, std::string& to) const {
    constexpr std::size_t time_end = 11;
    from.copy(&to[time_at_], time_end - time_at_, time_at_);
  }

  std::size_t time_at_;
  std::unique_ptr<MarketImage> image_ = make_image_for_cuts();
  SymbolDirectory symbols_{std::pmr::get_default_resource()};
};

}  // namespace

std::unique_ptr<Cutter> make_cutter(Version version) {
  return std::make_unique<StreamCutter>(version);
}

}  // namespace tapeline::feeds::itch
