#pragma once

// What the user's constraints and the fusion type leave to a scheme: sets of operators that stay
// together, and which of them may share an element.

#include <cstddef>
#include <optional>
#include <set>
#include <vector>

#include <tapeline/pinning/detail/shape.hpp>

namespace tapeline::detail {

/// Operators that will be in one element.
struct Group {
  std::vector<std::size_t> operators{};
  /// The numbers of their `exlocate` tags.
  std::set<std::size_t> repels{};
  std::optional<unsigned> cpu{};
  /// That of any of them that is in one.
  std::optional<ChannelId> channel{};
  bool alone = false;
  bool cold = true;
  /// A guess at its work for each record.
  std::size_t weight = 0;

  [[nodiscard]] bool can_join(const Group& other, FusionType type) const;
  void absorb(const Group& other);
};

/// In the order of their first operators. Throws ConstraintError.
[[nodiscard]] std::vector<Group> colocated_groups(const GraphShape& shape,
                                                  const std::vector<std::size_t>& hosts,
                                                  FusionType type);

}  // namespace tapeline::detail
