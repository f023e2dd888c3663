#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "feeds/io/input/resting_messages.hpp"
#include "feeds/io/input/served_stream.hpp"
#include "feeds/venues/memx/messages.hpp"

namespace tapeline::feeds::memx {

/// What a snapshot server keeps of MEMOIR Depth. Its messages end with the orders.
class Image final : public MarketImage {
 public:
  void add(std::string_view message) override;
  void prefetch(std::span<const std::string_view> messages) const noexcept override;
  [[nodiscard]] std::vector<std::string> messages() const override;

 private:
  struct Security {
    /// Its latest directory message, Reg SHO restriction and trading status: templates 1 to 3.
    std::array<std::string, 3> states{};
    RestingMessages orders{added_shares_at, std::endian::big};
  };

  static void add_to(Security& security, std::string_view message);

  std::string session_status_;
  std::vector<Security> securities_;  // By id.
};

[[nodiscard]] std::unique_ptr<MarketImage> make_image();

}  // namespace tapeline::feeds::memx
