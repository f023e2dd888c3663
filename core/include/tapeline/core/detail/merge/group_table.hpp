#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <string_view>
#include <type_traits>
#include <vector>

#include <tapeline/core/detail/merge/keys.hpp>

namespace tapeline::detail {

/// The bytes that identify a group.
template <class Group>
[[nodiscard]] std::string_view group_bytes(const Group& group) noexcept {
  if constexpr (Text<Group>) {
    return text_of(group);
  } else {
    static_assert(std::has_unique_object_representations_v<Group>,
                  "a group is text, an integer, or a struct or array of them with no padding");
    return {reinterpret_cast<const char*>(&group), sizeof(Group)};
  }
}

/// Numbers groups from 0 in the order they are first seen.
class GroupTable {
 public:
  static constexpr std::uint32_t full = ~std::uint32_t{0};

  /// It allocates later only if the groups' names average more than 32 bytes.
  GroupTable(std::size_t capacity, std::pmr::memory_resource* memory);

  /// The group's number, or `full` if it is new and there is no room.
  [[nodiscard]] std::uint32_t find_or_add(std::string_view name);

 private:
  std::size_t capacity_;
  std::pmr::vector<std::uint32_t> buckets_;
  std::pmr::vector<std::size_t> name_ends_;
  std::pmr::vector<char> names_;
};

}  // namespace tapeline::detail
