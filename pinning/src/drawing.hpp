#pragma once

#include <string>

#include <tapeline/pinning/detail/layout.hpp>

namespace tapeline::detail {

/// `plan` has the layout's elements.
[[nodiscard]] std::string draw_as_text(const Layout& layout, const GraphPlan& plan);
[[nodiscard]] std::string draw_as_dot(const Layout& layout);

}  // namespace tapeline::detail
