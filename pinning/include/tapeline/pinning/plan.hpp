#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tapeline {

/// Which operators would share a thread, and where each thread would run.
struct GraphPlan {
  struct Element {
    /// As the OS numbers it. Empty if the element is cold, or no CPU was left for it.
    std::optional<unsigned> cpu{};
    /// Upstream first.
    std::vector<std::string> operators{};
    bool cold = false;
  };

  std::vector<Element> elements;
  /// Sentences for the user about where it falls short, such as more threads than CPUs.
  std::vector<std::string> notes;
  /// The elements on the machine's packages, caches and cores, as text.
  std::string drawing;
  /// The operators and their streams, in Graphviz's language.
  std::string dot;
};

}  // namespace tapeline
