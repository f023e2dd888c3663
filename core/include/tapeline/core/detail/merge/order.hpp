#pragma once

// The order of records and watermarks under each tie rule, and what counts as late in it.

#include <cstdint>

#include <tapeline/core/detail/merge/tournament.hpp>
#include <tapeline/core/merge_options.hpp>

namespace tapeline::detail {

/// No port, or no group.
inline constexpr std::uint32_t nobody = ~std::uint32_t{0};

/// A leaf's rank is its port, and whether it stands for a record or for an empty port's watermark.
struct Rank {
  static constexpr std::uint64_t max_ports = 1U << 16U;
  static constexpr std::uint64_t waiting_bit = 1;
  /// On a watermark that lets records with an equal key pass, as ties=arrival asks.
  static constexpr std::uint64_t yielding_bit = max_ports << 1U;

  [[nodiscard]] static constexpr std::uint64_t record(std::uint32_t port) noexcept {
    return std::uint64_t{port} << 1U;
  }
  [[nodiscard]] static constexpr std::uint64_t waiting(std::uint32_t port) noexcept {
    return record(port) | waiting_bit;
  }
  [[nodiscard]] static constexpr std::uint64_t yielding(std::uint32_t port) noexcept {
    return waiting(port) | yielding_bit;
  }
  [[nodiscard]] static constexpr bool is_record(std::uint64_t rank) noexcept {
    return (rank & waiting_bit) == 0;
  }
  [[nodiscard]] static constexpr std::uint32_t port(std::uint64_t rank) noexcept {
    return static_cast<std::uint32_t>((rank >> 1U) & (max_ports - 1));
  }
};

/// The furthest (key, port) that has left. Only a hold or a full buffer can put it past a port
/// that is still open.
template <class Codec>
class Frontier {
 public:
  using View = typename Codec::View;

  explicit Frontier(Ties ties) noexcept
      : rank_mask_(ties == Ties::port ? ~Rank::waiting_bit : Rank::yielding_bit) {}

  /// Whether a record here would be late.
  [[nodiscard]] bool is_past(Leaf<View> leaf) const noexcept {
    return masked(leaf) < Leaf<View>{key_, rank_};
  }
  /// Whether only late records can still come before this, so that waiting gains nothing.
  [[nodiscard]] bool has_reached(Leaf<View> leaf) const noexcept {
    return !(Leaf<View>{key_, rank_} < masked(leaf));
  }
  void raise(Leaf<View> leaf) {
    if (!is_past(leaf)) {
      key_ = leaf.key;
      rank_ = leaf.rank & rank_mask_;
    }
  }

 private:
  [[nodiscard]] Leaf<View> masked(Leaf<View> leaf) const noexcept {
    return {leaf.key, leaf.rank & rank_mask_};
  }

  typename Codec::Stored key_{Codec::lowest};
  std::uint64_t rank_ = 0;
  std::uint64_t rank_mask_;
};

}  // namespace tapeline::detail
