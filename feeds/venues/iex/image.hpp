#pragma once

#include <array>
#include <map>
#include <memory>
#include <unordered_map>

#include "feeds/io/input/resting_messages.hpp"
#include "feeds/io/input/served_stream.hpp"

namespace tapeline::feeds::iex {

/// What a SNAP server keeps of TOPS, DEEP or DEEP+.
class Image final : public MarketImage {
 public:
  void add(std::string_view message) override;
  [[nodiscard]] std::vector<std::string> messages() const override;

  /// The message that would add the order of a whole execution now. Empty if it is not known.
  [[nodiscard]] std::string_view order_of(std::string_view execution) const;

 private:
  /// The types of which a symbol's latest is kept.
  static constexpr std::string_view states = "QDHEOPXI";

  struct Symbol {
    std::array<std::string, states.size()> latest{};
    std::map<std::pair<char, std::int64_t>, std::string> levels{};  // By side and price.
    RestingMessages orders{26, std::endian::little};
  };

  static void add_to(Symbol& symbol, std::string_view message);
  static void set_level(Symbol& symbol, std::string_view message);

  std::string system_event_;
  std::unordered_map<std::uint64_t, Symbol> symbols_;
};

[[nodiscard]] std::unique_ptr<MarketImage> make_image();

}  // namespace tapeline::feeds::iex
