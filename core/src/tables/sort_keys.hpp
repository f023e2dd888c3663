#pragma once

// A column of any type, as one of the two kinds of key that the merger compares.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include <tapeline/core/tables/operations.hpp>

namespace tapeline::detail {

/// The keys of one batch. That of a null means nothing. The batch must outlive them.
template <class Key>
struct BatchKeys {
  std::span<const Key> keys;
  std::shared_ptr<const void> owner{};
};

template <class Key>
using TableKeys = std::vector<BatchKeys<Key>>;

[[nodiscard]] std::variant<TableKeys<std::int64_t>, TableKeys<std::string_view>> keys_of(
    const Table& table, std::size_t column, const TableOptions& options);

}  // namespace tapeline::detail
