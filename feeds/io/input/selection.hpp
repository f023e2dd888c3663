#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace tapeline::feeds {

/// The records that a run keeps.
template <class Key>
struct Selection {
  std::set<std::string, std::less<>> symbols{};  ///< Empty for all.
  std::optional<Key> from{};                     ///< Included.
  std::optional<Key> to{};                       ///< Excluded.
  /// If set, a symbol is also kept for what this makes of it.
  std::string (*respell)(std::string_view symbol) = nullptr;

  [[nodiscard]] bool keeps_all() const noexcept { return symbols.empty() && !from && !to; }
  [[nodiscard]] bool keeps_symbol(std::string_view symbol) const {
    return symbols.empty() || symbols.contains(symbol) ||
           (respell != nullptr && symbols.contains(respell(symbol)));
  }
  [[nodiscard]] bool keeps_key(const Key& key) const noexcept {
    return (!from || key >= *from) && (!to || key < *to);
  }
};

}  // namespace tapeline::feeds
